// The command line, where the compiler plays no part.

#include <cmath>
#include <numeric>
#include <set>

#include "absl/strings/str_split.h"
#include "frontends/npy/npy.h"
#include "tests/tools/shell.h"

namespace smelt {
namespace {

using Cli = ShellTest;

constexpr const char* kSums = "y: f32[2]\n[14 77]\n";

// A graph whose inputs are its outputs.
std::string Identity(const std::string& inputs, const std::string& outputs) {
  return absl::StrCat(R"({"smelt": 1, "inputs": [)", inputs, R"(], "outputs": [)", outputs, "]}");
}

constexpr const char* kPair = R"({"name": "x", "dtype": "f32", "shape": ["n", 3]},
                                 {"name": "w", "dtype": "i16", "shape": ["n", "m"]})";

TEST_F(Cli, CheckPrintsTheSignature) {
  EXPECT_EQ(Output("smelt check sum.json"), "inputs:\n  x: f32[n,3]\noutputs:\n  y: f32[n]\n");
  EXPECT_EQ(ToString(JsonOutput("smelt check sum.json")),
            R"({"inputs": [{"name": "x", "dtype": "f32", "shape": ["n", 3]}], )"
            R"("outputs": [{"name": "y", "dtype": "f32", "shape": ["n"]}]})");
}

TEST_F(Cli, CheckListsEveryIndependentMistakeInTheOrderOfItsLines) {
  folder().Write("g.json", R"({"smelt": 1, "nmae": "g",
    "inputs": [{"name": "x", "dtype": "f32", "shape": [2]}, {"name": "w", "dtype": "f32", "shape": [3]},
               {"name": "bad", "dtype": "f33", "shape": ["n"]}],
    "nodes": [{"name": "follows", "op": "neg", "inputs": ["sum"]},
              {"name": "misspelt", "op": "reduce_sum", "inputs": ["sum"], "axis": 0},
              {"name": "sum", "op": "add", "inputs": ["x", "w"]},
              {"name": "uses_n", "op": "iota", "shape": ["n"]},
              {"name": "lost", "op": "add", "inputs": ["xx", "bad"]},
              {"name": "a", "op": "neg", "inputs": ["b"]}, {"name": "b", "op": "neg", "inputs": ["a"]},
              {"name": "x", "op": "neg", "inputs": ["a"]}],
    "outputs": ["follows", "w",
                "none"],
    "aliases": {"w": "x"}})");
  const Outcome outcome = Shell("smelt check g.json");
  EXPECT_EQ(outcome.status, 1);
  const std::vector<std::string> lines = absl::StrSplit(outcome.error, '\n', absl::SkipEmpty());
  const std::vector<std::vector<std::string>> expected = {{"g.json:1: ", "nmae"},
                                                          {"g.json:3: ", "f33"},
                                                          {"g.json:5: ", R"(did you mean "axes")"},
                                                          {"g.json:6: ", "broadcast"},
                                                          {"g.json:8: ", "xx"},
                                                          {"g.json:9: ", "cycle"},
                                                          {"g.json:10: ", "already used"},
                                                          {"g.json:12: ", "none"},
                                                          {"g.json:13: ", "alias"}};
  ASSERT_EQ(lines.size(), expected.size()) << outcome.error;
  for (size_t i = 0; i < lines.size(); ++i) EXPECT_TRUE(Mentions(lines[i], expected[i]));
}

TEST_F(Cli, DescribesOps) {
  EXPECT_TRUE(Mentions(Output("smelt ops"), {"\nreduce_sum ", "\nstop_gradient "}));
  EXPECT_TRUE(Mentions(Output("smelt ops gelu"),
                       {"dtypes: f16 bf16 f32 f64\n", "approximate  none (default) or tanh"}));
  EXPECT_EQ(Member(JsonOutput("smelt ops"), {"concat", "operands"}).text, "1+");
}

TEST_F(Cli, CheckTriesTheSizesThatItIsGiven) {
  folder().Write("g.json", R"({"smelt": 1,
    "inputs": [{"name": "x", "dtype": "f32", "shape": ["n"]}],
    "nodes": [{"name": "y", "op": "reshape", "inputs": ["x"], "shape": [-1, 2]}],
    "outputs": ["y"]})");
  EXPECT_TRUE(Mentions(Output("smelt check g.json --dim n=4"), {"y: f32["}));
  ExpectFailure("smelt check g.json --dim n=5", 1, {R"(g.json:3: node "y")", "n = 5"});
}

TEST_F(Cli, ConvertWritesAGraphThatRunsAndConvertsToItself) {
  EXPECT_EQ(Output("smelt convert sum.json -o a.json && smelt convert a.json -o b.json"), "");
  EXPECT_EQ(ReadBytes(folder().Path("a.json")), ReadBytes(folder().Path("b.json")));
  EXPECT_EQ(Output("smelt run b.json --interpret --input x=data/f32.npy"), kSums);
}

TEST_F(Cli, ConvertBakesConstantsIn) {
  EXPECT_EQ(Output("smelt convert sum.json --constant x=data/f32.npy -o a.json && "
                   "smelt run a.json --interpret"),
            kSums);
}

TEST_F(Cli, TakesInputsFromEveryKindOfFile) {
  folder().Write("g.json", Identity(kPair, R"("x", "w")"));
  folder().Write("i.json", R"({"x": [[1, 2, 3], [4, 5, 6]], "w": [[1, 2, 3], [4, 5, 6]]})");
  folder().Write("zeros.json", R"({"x": {"shape": [2, 3], "value": 0}})");
  for (const char* command : {
           "smelt run g.json --input x=data/f32.npy --input w=data/fortran.npy",
           "smelt run g.json --inputs data/stored.npz",
           "smelt run g.json --inputs data/compressed.npz",
           "smelt run g.json --inputs i.json",
           "cat i.json | smelt run g.json --inputs /dev/stdin",
           "smelt run g.json --inputs i.json --constant w=data/fortran.npy",
           "smelt run g.json --inputs zeros.json --input x=data/f32.npy --input w=data/fortran.npy",
       }) {
    EXPECT_EQ(Output(absl::StrCat(command, " --interpret")),
              "x: f32[2,3]\n[[1 2 3]\n [4 5 6]]\nw: i16[2,3]\n[[1 2 3]\n [4 5 6]]\n");
  }
}

TEST_F(Cli, RunPrintsJson) {
  EXPECT_EQ(Output("smelt run sum.json --interpret --input x=data/f32.npy --json"),
            R"({"y": {"dtype": "f32", "shape": [2], "value": [14.0, 77.0]}})"
            "\n");
}

TEST_F(Cli, RunShortensLongOutputs) {
  folder().Write("g.json", R"({"smelt": 1, "outputs": ["y"],
    "nodes": [{"name": "y", "op": "iota", "dtype": "i32", "shape": [7, 200], "axis": 1}]})");
  const std::string row = "[  0   1   2 ... 197 198 199]";
  const std::string rows = absl::StrCat(row, "\n ", row, "\n ", row);
  EXPECT_EQ(Output("smelt run g.json --interpret"),
            absl::StrCat("y: i32[7,200]\n[", rows, "\n ...\n ", rows, "]\n"));
}

TEST_F(Cli, RunSavesOutputsUnderEncodedNames) {
  folder().Write("g.json",
                 Identity(R"({"name": "../5%", "dtype": "f32", "shape": [2, 3]})", R"("../5%")"));
  Output("smelt run g.json --interpret --input ../5%=data/f32.npy --output-dir new/out");
  EXPECT_EQ(folder().List("new/out"), std::set<std::string>{"..%2F5%25.npy"});
  EXPECT_EQ(ReadBytes(folder().Path("new/out/..%2F5%25.npy")), ReadBytes(DataPath("f32.npy")));
}

TEST_F(Cli, AFailedWriteLeavesNoFile) {
  folder().Write("g.json", Identity(kPair, R"("x", "w")"));
  // The limit lets the first output through and cuts the second short.
  ExpectFailure(
      "ulimit -f 4 && smelt run g.json --interpret --random --dim n=2 --dim m=9999 --output-dir "
      "out",
      1, {"out/w.npy: cannot write it"});
  EXPECT_TRUE(folder().List("out").empty());
}

TEST_F(Cli, ReportsAFullDiskButNotAClosedPipe) {
  const std::string run = "smelt run sum.json --interpret --json --random --dim n=50000";
  ExpectFailure(run + " >/dev/full", 1, {"cannot write to standard output"});
  EXPECT_EQ(Output(run + " | head -c 4"), R"({"y")");
}

TEST_F(Cli, RandomInputsAreSeededAndHaveTheirDistributions) {
  folder().Write("g.json", Identity(kPair, R"("x", "w")"));
  const std::string run = "smelt run g.json --interpret --random --dim n=4000 --dim m=1";
  EXPECT_EQ(Output(run), Output(run + " --output-dir out"));

  const Tensor floats = ReadNpy(folder().Path("out/x.npy")).value();
  double sum = 0;
  double squares = 0;
  for (int64_t i = 0; i < floats.size(); ++i) {
    sum += ToDouble(floats.Get(i));
    squares += std::pow(ToDouble(floats.Get(i)), 2);
  }
  EXPECT_NEAR(sum / 12000, 0, 0.05);
  EXPECT_NEAR(squares / 12000, 1, 0.05);

  const Tensor integers = ReadNpy(folder().Path("out/w.npy")).value();
  std::set<double> seen;
  for (int64_t i = 0; i < integers.size(); ++i) seen.insert(ToDouble(integers.Get(i)));
  std::vector<double> expected(100);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(std::vector(seen.begin(), seen.end()), expected);
}

TEST_F(Cli, RandomIndicesCoverTheAxisThatTheyIndex) {
  folder().Write("g.json", R"({"smelt": 1,
    "inputs": [{"name": "table", "dtype": "f32", "shape": ["n"]},
               {"name": "i", "dtype": "i32", "shape": [50, 60]}],
    "nodes": [{"name": "flat", "op": "reshape", "inputs": ["i"], "shape": [-1]},
              {"name": "y", "op": "gather", "inputs": ["table", "flat"]},
              {"name": "top", "op": "reduce_max", "inputs": ["i"]}],
    "outputs": ["y", "top"]})");
  for (const int size : {3, 200}) {
    const Json outputs =
        JsonOutput(absl::StrCat("smelt run g.json --interpret --random --dim n=", size));
    EXPECT_EQ(Number(outputs, {"top", "value"}), size - 1);
  }
}

TEST_F(Cli, ProfilesTheInterpreter) {
  const Json report = JsonOutput("smelt profile sum.json --interpret --dim n=4 --seconds 0.01");
  EXPECT_GT(Number(report, {"run_us", "min"}), 0);
  EXPECT_LE(Number(report, {"run_us", "min"}), Number(report, {"run_us", "median"}));
  EXPECT_LE(Number(report, {"run_us", "median"}), Number(report, {"run_us", "p99"}));
}

using Refusals = std::vector<std::pair<std::string, std::vector<std::string>>>;

TEST_F(Cli, BadDataGivesStatus1AndNamesItsFile) {
  folder().Write("pair.json", Identity(kPair, R"("x")"));
  folder().Write("typo.json", "{\n\"xx\": 1}");
  folder().Write("ragged.json", R"({"x": [[1, 2, 3], [4]]})");
  folder().Write("clash.json", R"({"x": [[1, 2, 3]], "w": [[1], [2]]})");
  folder().Write("short.npy", ReadBytes(DataPath("f32.npy")).substr(0, 140));
  const Refusals refusals = {
      {"absent.json", {"absent.json", "No such file"}},
      {"data/f32.npy", {"data/f32.npy: expected JSON, found an .npy file"}},
      {"sum.json", {R"(sum.json: input "x")", "has no value"}},
      {"sum.json --input x=data/u8.npy", {"data/u8.npy", "f32[n,3]", "u8[2,3]"}},
      {"sum.json --constant x=data/u8.npy", {"data/u8.npy", "f32[n,3]", "u8[2,3]"}},
      {"sum.json --constant z=data/u8.npy", {R"(no input "z")"}},
      {"sum.json --input x=short.npy", {"short.npy", "truncated"}},
      {"sum.json --input x=data/objects.npy", {"objects.npy", "object array"}},
      {"sum.json --inputs typo.json", {"typo.json:2", R"(did you mean "x")"}},
      {"sum.json --inputs ragged.json", {R"(ragged.json:1: input "x")", "a list of 3"}},
      {"sum.json --input x=data/f32.npy --dim n=5", {"f32.npy", "--dim makes it 5"}},
      {"pair.json --inputs clash.json", {R"(input "w" makes "n" 2, but input "x" makes it 1)"}},
      {"sum.json --random --dim n=9223372036854775807", {"sum.json", R"(input "x")"}},
      {"sum.json --input x=data/f32.npy --output-dir sum.json", {"cannot make the folder"}},
  };
  for (const auto& [arguments, parts] : refusals) {
    ExpectFailure("smelt run --interpret " + arguments, 1, parts);
  }
}

TEST_F(Cli, WrongUsageGivesStatus2) {
  const Refusals refusals = {
      {"", {"expected a command"}},
      {"rnu sum.json", {R"(did you mean "run")"}},
      {"run", {"GRAPH"}},
      {"run sum.json --fast", {"--fast"}},
      {"run sum.json --input x", {"expected NAME=FILE"}},
      {"run sum.json --input x=a --input x=b", {"given twice"}},
      {"run sum.json --input x=a --constant x=b", {"both --input and --constant"}},
      {"run sum.json --threads 0", {"--threads"}},
      {"run sum.json --device tpu", {"--device"}},
      {"run sum.json --random", {"add --dim n=N"}},
      {"profile sum.json", {"add --dim n=N"}},
      {"profile sum.json --dim n=-1", {"--dim n", "from 0 up"}},
      {"profile sum.json --dim m=1", {R"(no symbol "m")"}},
      {"profile sum.json --seconds nan", {"--seconds"}},
      {"compile sum.json --specialize", {"add --dim n=N"}},
      {"compile sum.json --emit lops", {R"(did you mean "loops")"}},
      {"convert sum.json", {"--output"}},
      {"profile sum.json --sweep m=1,2", {R"(no symbol "m")"}},
      {"profile sum.json --sweep n=1,x", {"--sweep n", R"(found "x")"}},
      {"profile sum.json --dim n=1 --sweep threads=0", {"--sweep threads"}},
      {"profile sum.json --input x=data/f32.npy --sweep n=1", {R"(input "x" fixes "n")"}},
      {"profile sum.json --baseline b.json --max-slowdown 1.1", {"such as 10%"}},
      {"profile sum.json --max-slowdown 5%", {"--baseline"}},
      {"check sum.json --limit node=1", {R"(did you mean "nodes")"}},
      {"check sum.json --limit rank=33", {"from 1 to 32"}},
      {"profile sum.json --dim n=1 --trace ./sum.json", {"also reads or writes it"}},
      {"ops sum", {R"(did you mean "reduce_sum")"}},
  };
  for (const auto& [arguments, parts] : refusals) ExpectFailure("smelt " + arguments, 2, parts);
}

TEST_F(Cli, PrintsHelpAndItsVersion) {
  EXPECT_TRUE(Mentions(Output("smelt --help"), {"check", "convert", "run", "compile", "profile"}));
  EXPECT_TRUE(Mentions(Output("smelt run --help"), {"--input NAME=FILE", "--interpret"}));
  for (const std::string command :
       {"check", "convert", "run", "compile", "profile", "ops", "schema"})
    EXPECT_TRUE(
        Mentions(Output("smelt " + command + " --help"), {"Examples:\n  smelt " + command}));
  EXPECT_TRUE(Output("smelt --version").starts_with("smelt "));
}

}  // namespace
}  // namespace smelt
