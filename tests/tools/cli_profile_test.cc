// What `profile` and `compile` explain. No test depends on how long anything takes.

#include <algorithm>
#include <set>

#include "absl/strings/str_replace.h"
#include "tests/tools/shell.h"

namespace smelt {
namespace {

// Two kernels: the mean must be complete before anything is subtracted.
constexpr const char* kCentre = R"({"smelt": 1,
  "inputs": [{"name": "x", "dtype": "f32", "shape": ["n", 64]}],
  "nodes": [{"name": MEAN, "op": "reduce_mean", "inputs": ["x"]},
            {"name": "centred", "op": "sub", "inputs": ["x", MEAN]},
            {"name": "y", "op": "exp", "inputs": ["centred"]}],
  "outputs": ["y"]})";
constexpr const char* kProfile = "smelt profile g.json --seconds 0.01 --no-advice ";

class CliProfile : public ShellTest {
 protected:
  CliProfile() { NameTheMean("mean"); }

  void NameTheMean(const std::string& name) const {
    folder().Write("g.json", absl::StrReplaceAll(kCentre, {{"MEAN", JsonString(name)}}));
  }
  std::string File(const std::string& name) const { return ReadBytes(folder().Path(name)); }
};

TEST_F(CliProfile, RowsAddUpToTheRunAndPhasesToTheCompileTime) {
  const Json report = JsonOutput(absl::StrCat(kProfile, "--dim n=1000"));
  const Json kernels = Member(report, {"kernels"});
  ASSERT_EQ(kernels.items.size(), 2);
  double total = Number(report, {"overhead_us"});
  for (const Json& kernel : kernels.items) {
    total += Number(kernel, {"median_us"});
    EXPECT_NEAR(Number(kernel, {"gb_per_s"}) * Number(kernel, {"median_us"}) * 1e3,
                Number(kernel, {"bytes_moved"}), 1e-3);
    EXPECT_GT(Number(kernel, {"best_gb_per_s"}), 0);
  }
  EXPECT_NEAR(total, Number(report, {"run_us", "median"}), 1e-6);
  EXPECT_EQ(Number(kernels.items[1], {"bytes_moved"}), (2 * 64000 * 4) + 4);
  EXPECT_EQ(Number(kernels.items[1], {"operations"}), 64000 * 17);

  double phases = 0;
  for (const char* phase : {"passes", "fusion", "loops", "llvm", "loading"})
    phases += Number(report, {"compile_phases_ms", phase});
  EXPECT_NEAR(phases, Number(report, {"compile_ms"}), 1e-6);
  EXPECT_TRUE(Mentions(Output("smelt profile g.json --seconds 0.01 --dim n=1000"),
                       {"at n=1000", "of limit", "centred, y\n", "overhead", "\n* Kernel "}));
}

TEST_F(CliProfile, OnlyTheElementsThatAreLoadedCountAsMoved) {
  folder().Write("g.json", R"({"smelt": 1, "outputs": ["y"],
    "inputs": [{"name": "table", "dtype": "f32", "shape": [100000, 8]}, {"name": "i", "dtype": "i32", "shape": [5]}],
    "nodes": [{"name": "y", "op": "gather", "inputs": ["table", "i"]}]})");
  EXPECT_EQ(
      Number(Member(JsonOutput("smelt compile g.json"), {"kernels"}).items.at(0), {"bytes_moved"}),
      160 + 20 + 160);
}

TEST_F(CliProfile, AsDeclaredLeavesOutTheCodeForViews) {
  const std::string command = "smelt compile g.json --emit schedule";
  EXPECT_TRUE(Mentions(Output(command), {"for a view"}));
  EXPECT_FALSE(Mentions(Output(command + " --as-declared"), {"for a view"}));
}

TEST_F(CliProfile, CompileSaysWhyFusionStopped) {
  EXPECT_TRUE(Mentions(
      Output("smelt compile g.json"),
      {"kernel 1: centred, y\n  schedule: [64*n] in ",
       R"("mean" (4 B) goes through memory from kernel 0 to kernel 1: there would be too few rows)"}));
  const Json unfused = Member(JsonOutput("smelt compile g.json --no-fusion --dim n=2"), {"stored"});
  EXPECT_EQ(
      ToString(unfused.items.at(1)),
      R"({"node": "centred", "bytes": 512, "writers": [1], "readers": [2], "reason": "fusion is off"})");
  EXPECT_EQ(Output("smelt run g.json --random --dim n=2 --no-fusion"),
            Output("smelt run g.json --random --dim n=2"));
}

TEST_F(CliProfile, LayersThatShareWeightsKeepTheirOwnNames) {
  folder().Write("g.json", R"({"smelt": 1, "outputs": ["second"],
    "inputs": [{"name": "x", "dtype": "f32", "shape": [512, 64]}, {"name": "w", "dtype": "f32", "shape": [64, 64]}],
    "nodes": [{"name": "first", "op": "matmul", "inputs": ["x", "w"]}, {"name": "second", "op": "matmul", "inputs": ["first", "w"]}]})");
  EXPECT_TRUE(
      Mentions(Output("smelt compile g.json"), {"kernel 0: first\n", "kernel 1: second\n"}));
}

// A chain of like products, and `unlike` other kernels that each have a size of their own.
std::string Layers(int count, int unlike) {
  std::string nodes;
  std::string last = "x";
  std::string outputs;
  for (int i = 0; i < count; ++i) {
    const std::string name = absl::StrCat("/model/encoder/layer.", i, "/dense/MatMul");
    absl::StrAppend(&nodes, R"({"name": ")", name, R"(", "op": "matmul", "inputs": [")", last,
                    R"(", "w"]},)");
    last = name;
  }
  for (int i = 0; i < unlike; ++i) {
    absl::StrAppend(&nodes, R"({"name": "ramp)", i,
                    R"(", "op": "iota", "dtype": "f32", "axis": 0, "shape": [)", 1000 + i, "]},");
    absl::StrAppend(&outputs, R"("ramp)", i, R"(", )");
  }
  nodes.pop_back();
  return absl::StrCat(R"({"smelt": 1, "inputs": [{"name": "x", "dtype": "f32", "shape": [512, 64]},
    {"name": "w", "dtype": "f32", "shape": [64, 64]}], "nodes": [)",
                      nodes, R"(], "outputs": [)", outputs, "\"", last, "\"]}");
}

TEST_F(CliProfile, LikeKernelsShareARowAndTheQuickestAreFolded) {
  folder().Write("g.json", Layers(12, 30));
  const std::string text = Output(absl::StrCat(kProfile, "--html r.html"));
  EXPECT_TRUE(
      Mentions(text, {"GFLOP/s", "peak: ", "/model/encoder/layer.*/dense/MatMul\n", "others"}));
  EXPECT_LE(std::ranges::count(text, '\n'), 35);
  EXPECT_TRUE(Mentions(File("r.html"), {" × 12", R"(id="filter")", "ramp29"}));
  const std::string all = Output(absl::StrCat(kProfile, "--all"));
  EXPECT_TRUE(Mentions(all, {"ramp0\n", "ramp29\n"}));
  EXPECT_FALSE(Mentions(all, {"others"}));

  const Json kernels = Member(JsonOutput(kProfile), {"kernels"});
  for (const Json& kernel : kernels.items) {
    const bool is_product = Mentions(ToString(Member(kernel, {"nodes"})), {"MatMul"});
    EXPECT_NEAR(Number(kernel, {"gflop_per_s"}) * Number(kernel, {"median_us"}) * 1e3,
                is_product ? 2 * 512 * 64 * 64 : 0, 1e-3);
  }
}

TEST_F(CliProfile, FewRunsGiveNoPercentileAndNoAdvice) {
  const std::string text = Output("smelt profile g.json --seconds 0 --dim n=100000");
  EXPECT_TRUE(Mentions(text, {"over 3 runs", "too few runs for advice"}));
  EXPECT_FALSE(Mentions(text, {"p99"}));
}

TEST_F(CliProfile, SweepsSizesAndThreadsAndComparesWithFusionOff) {
  const Json sizes = JsonOutput(absl::StrCat(kProfile, "--sweep n=0,1,30 --compare-unfused"));
  const Json points = Member(sizes, {"sweep", "points"});
  ASSERT_EQ(points.items.size(), 3);
  EXPECT_EQ(Number(Member(points.items[1], {"kernels"}).items.at(0), {"bytes_moved"}),
            (64 * 4) + 4);
  EXPECT_EQ(Number(sizes, {"sizes", "n"}), 30);
  EXPECT_EQ(Number(sizes, {"unfused", "kernel_count"}), 3);
  const Json threads = Member(JsonOutput(absl::StrCat(kProfile, "--dim n=8 --sweep threads=3,1")),
                              {"sweep", "points"});
  EXPECT_EQ(Number(threads.items.at(0), {"threads"}), 3);
  EXPECT_EQ(Number(threads.items.at(1), {"threads"}), 1);
}

TEST_F(CliProfile, FailsOnlyPastTheGivenSlowdown) {
  const std::string compare = absl::StrCat(kProfile, "--dim n=8 --baseline b.json ");
  Output(absl::StrCat(kProfile, "--dim n=9 --json > b.json"));
  EXPECT_TRUE(Mentions(Output(compare), {"before", "in b.json, which had n=9"}));
  EXPECT_TRUE(
      Mentions(Shell(compare + "--max-slowdown 1e9%").error, {"b.json: it is for other sizes"}));

  folder().Write("b.json", R"({"run_us": {"median": 1e9}})");
  EXPECT_TRUE(Mentions(Output(compare + "--max-slowdown 0%"), {"as fast as the 1000 s"}));
  folder().Write("b.json", R"({"run_us": {"median": 1e-6}})");
  const Outcome slower = Shell(compare + "--max-slowdown 10%");
  EXPECT_EQ(slower.status, 1);
  EXPECT_TRUE(Mentions(slower.out, {"as slow as"}));
  EXPECT_TRUE(Mentions(slower.error, {"b.json", "the limit is 10%"}));

  folder().Write(
      "b.json",
      R"({"run_us": {"median": 1e9}, "sweep": {"name": "n", "points": [{"value": 1, "run_us": {"median": 1e-6}}]}})");
  EXPECT_TRUE(Mentions(
      Shell(absl::StrCat(kProfile, "--baseline b.json --sweep n=1,2 --max-slowdown 10%")).error,
      {"a run at n=1"}));
  ExpectFailure(absl::StrCat(kProfile, "--dim n=8 --baseline g.json"), 1,
                {"g.json:1", "profile --json"});
}

TEST_F(CliProfile, NamesAnInputThatIsCopiedInEachRun) {
  folder().Write(
      "g.json",
      R"({"smelt": 1, "inputs": [{"name": "w", "dtype": "i16", "shape": [2, 3]}], "outputs": ["w"]})");
  EXPECT_TRUE(
      Mentions(Output("smelt profile g.json --seconds 0.01 --input w=data/fortran.npy"),
               {R"(Input "w" is declared "row_major")", R"(Declare "layout": "column_major")"}));
}

TEST_F(CliProfile, ATraceHasALaneForEachThreadAndEveryKernelWithinItsRun) {
  Output(
      "smelt compile g.json -o g.smelt && smelt profile g.smelt --seconds 0.01 --dim n=9000 "
      "--threads 3 --trace t.json");
  const Json events = Member(ParseJson(File("t.json"), "t.json").value(), {"traceEvents"});
  std::set<std::string> lanes;
  std::set<std::string> spans;
  double run_end = 0;
  for (const Json& event : events.items) {
    const std::string name = Member(event, {"name"}).text;
    if (name == "thread_name") lanes.insert(Member(event, {"args", "name"}).text);
    if (Member(event, {"ph"}).text != "X") continue;
    spans.insert(name);
    const double end = Number(event, {"ts"}) + Number(event, {"dur"});
    if (name == "run") run_end = end;
    EXPECT_LE(end, run_end);
  }
  EXPECT_EQ(lanes, (std::set<std::string>{"caller", "worker 1", "worker 2"}));
  EXPECT_EQ(spans, (std::set<std::string>{"run", "0: mean", "1: centred, y"}));
}

TEST_F(CliProfile, ThePageHasItsPartsAndLoadsNothing) {
  Output(absl::StrCat(kProfile, "--dim n=100 --html r.html"));
  const std::string page = File("r.html");
  EXPECT_TRUE(Mentions(page, {R"(<tr id="kernel1">)", R"(class="cluster")", ">centred</text>",
                              R"(aria-label="Timeline")", R"(aria-label="Roofline plot")"}));
  for (const char* part : {"src=", "href=\"http", "nan", "inf"})
    EXPECT_FALSE(Mentions(page, {part}));

  const Outcome undrawn =
      Shell(absl::StrCat("mkdir bin && ln -s \"$(command -v smelt)\" bin && PATH=bin ", kProfile,
                         "--dim n=0 --html r.html"));
  EXPECT_EQ(undrawn.status, 0);
  EXPECT_TRUE(Mentions(undrawn.error, {"the graph is not drawn", "Graphviz"}));
}

TEST_F(CliProfile, ANameStaysTextEverywhere) {
  const std::string name = "../\"'<b>&lt;\\N\n\x1b[31m\u009b$(x)";
  NameTheMean(name);
  const std::string flags = " g.json --dim n=100 ";
  for (const std::string& command :
       {"smelt profile --seconds 0.01 --symbols s --html r.html --trace t.json" + flags,
        "smelt compile" + flags, "smelt compile --json" + flags,
        "smelt compile --emit kernels" + flags}) {
    const std::string printed = Output(command);
    EXPECT_TRUE(Mentions(printed, {"<b>&lt;"}));
    for (const char* raw : {"\x1b", "\u009b", "N\n"})
      EXPECT_FALSE(Mentions(printed, {raw})) << command;
  }
  EXPECT_EQ(Member(Member(JsonOutput("smelt compile" + flags), {"kernels"}).items.at(0), {"nodes"})
                .items.at(0)
                .text,
            name);
  EXPECT_TRUE(ParseJson(File("t.json"), "t.json").ok());
  for (const std::string& drawn :
       {File("r.html"), Output("smelt compile --emit dot" + flags + "| dot -Tsvg")}) {
    EXPECT_TRUE(Mentions(drawn, {R"(&lt;b&gt;&amp;lt;\N\n\x1b[31m\xc2\x9b$(x)</text>)"}));
    EXPECT_FALSE(Mentions(drawn, {"<b>"}));
  }
  EXPECT_TRUE(
      Mentions(Output("nm s/*-0.so"), {" T smelt_kernel0_______b__lt__N_n_x1b_31m_xc2_x9b__x_\n"}));
}

TEST_F(CliProfile, NamedKernelsGiveTheSameResults) {
  const std::string run = "smelt run g.json --random --dim n=2";
  EXPECT_EQ(Output("SMELT_SYMBOLS=s " + run), Output(run));
  EXPECT_TRUE(
      Mentions(Output("nm s/*.so"), {" T smelt_kernel0_mean\n", " T smelt_kernel1_centred_y\n"}));
}

TEST_F(CliProfile, ColourAndProgressGoOnlyToATerminal) {
  const auto on_terminal = [&](const std::string& command) {
    return Output("TERM=xterm script -qec '" + command + "' /dev/null </dev/null");
  };
  EXPECT_TRUE(
      Mentions(on_terminal("env -u NO_COLOR smelt compile g.json"), {"\x1b[1mkernel 0:\x1b[0m"}));
  EXPECT_FALSE(Mentions(on_terminal("NO_COLOR=1 smelt compile g.json"), {"\x1b[1m"}));
  const std::string slow = "(sleep 2.5; cat g.json) | smelt check /dev/stdin";
  EXPECT_TRUE(Mentions(on_terminal(slow), {"reading (", "s)\r\x1b[Kinputs:"}));
  EXPECT_FALSE(Mentions(Output(slow), {"\x1b"}));
}

}  // namespace
}  // namespace smelt
