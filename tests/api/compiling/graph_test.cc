// Loading, building, compiling and saving.

#include <xmmintrin.h>

#include <cfenv>
#include <cmath>
#include <numeric>
#include <thread>

#include "tests/api/centre.h"

namespace smelt {
namespace {

Graph BuildCentre() {
  const std::array<float, 4> weights = {1, 2, 3, 4};
  Graph graph;
  graph.AddInput("x", SMELT_F32, {"rows", 4})
      .AddConstant({"weights \"<\n>\"", weights.data(), {4}})
      .AddNode("scaled", "mul", {"x", "weights \"<\n>\""})
      .AddNode("mean", "reduce_mean", {"scaled"}, R"({"axes": [0]})")
      .AddNode("y", "sub", {"scaled", "mean"})
      .AddOutput("y")
      .AddOutput("mean");
  return graph;
}

TEST(GraphTest, ComesFromAFileFromMemoryOrFromCode) {
  EXPECT_TRUE(RunsRight(Program::Compile(Graph::Load(CentreGraph()))));
  EXPECT_TRUE(RunsRight(Program::Compile(Graph::FromMemory(ReadBytes(CentreGraph())))));
  EXPECT_TRUE(RunsRight(Program::Compile(BuildCentre())));
}

TEST(GraphTest, CheckedCodeRunsAndCarriesItsMessages) {
  const ScratchFolder folder;
  for (const bool checked : {false, true}) {
    const Program program = Program::Compile(BuildCentre(), {.checked = checked});
    EXPECT_TRUE(RunsRight(program, kManyRows));
    ASSERT_TRUE(IsOk(program.Save(folder.Path("a.smelt"))));
    EXPECT_EQ(ReadBytes(folder.Path("a.smelt")).find("tried to store") != std::string::npos,
              checked);
  }
}

TEST(GraphTest, NumbersAreExact) {
  constexpr int64_t kLarge = 6364136223846793005;
  Graph graph;
  graph.AddInput("x", SMELT_I64, {}).AddNode("y", "mul", {"x", kLarge}).AddOutput("y");
  graph.AddNode("z", "minimum", {0.1, HUGE_VAL}).AddOutput("z");
  const int64_t x = 1;
  int64_t y = 0;
  float z = 0;
  ASSERT_TRUE(IsOk(Context(Program::Compile(graph)).Run({{&x, {}}}, {{&y, {}}, {&z, {}}})));
  EXPECT_EQ(y, kLarge);
  EXPECT_EQ(z, 0.1F);
  const smelt_operand wrong = {nullptr, "1x"};
  EXPECT_TRUE(Fails(Status(smelt_graph_add_node(graph.get(), "w", "neg", &wrong, 1, nullptr)),
                    SMELT_INVALID_ARGUMENT, "expected a number"));
}

TEST(GraphTest, DescribesItsNodes) {
  smelt_port port = {.struct_size = sizeof(port)};
  const Graph graph = BuildCentre();
  ASSERT_TRUE(IsOk(Status(smelt_graph_describe(graph.get(), "scaled", &port))));
  ASSERT_EQ(port.rank, 2);
  EXPECT_STREQ(port.dims[0].symbol, "rows");
  EXPECT_EQ(port.dims[1].size, 4);
}

TEST(GraphTest, AnAliasedOutputIsGivenRoomToRunInPlace) {
  Graph graph;
  graph.AddInput("x", SMELT_F32, {2, 3}, SMELT_COLUMN_MAJOR)
      .AddNode("y", "neg", {"x"})
      .AddOutput("y", SMELT_ROW_MAJOR, "x");
  Context context(Program::Compile(graph));
  std::array<float, 6> x = {};
  const Tensor input(x.data(), {2, 3}, {4, 8});
  size_t unknown = 0;
  size_t in_place = 0;
  ASSERT_TRUE(IsOk(context.WorkspaceSize({input}, {}, unknown)));
  ASSERT_TRUE(IsOk(context.WorkspaceSize({input}, {{x.data(), {2, 3}}}, in_place)));
  EXPECT_GT(in_place, 0);
  EXPECT_EQ(unknown, in_place);
}

TEST(GraphTest, Version1OfTheCompiledFormatCompilesAgain) {
  EXPECT_TRUE(RunsRight(Program::Compile(Graph::Load(CentreFile())), kManyRows));
}

TEST(GraphTest, SurvivesSavingInBothForms) {
  const ScratchFolder folder;
  ASSERT_TRUE(IsOk(BuildCentre().Save(folder.Path("a.json"))));
  ASSERT_TRUE(
      IsOk(Program::Compile(Graph::Load(folder.Path("a.json"))).Save(folder.Path("a.smelt"))));
  const Program loaded = Program::Load(folder.Path("a.smelt"));
  EXPECT_TRUE(RunsRight(loaded, kManyRows));
  ASSERT_TRUE(IsOk(Graph::Load(folder.Path("a.smelt")).Save(folder.Path("b.json"))));
  EXPECT_EQ(ReadBytes(folder.Path("a.json")), ReadBytes(folder.Path("b.json")));
  ASSERT_TRUE(IsOk(loaded.Save(folder.Path("b.smelt"))));
  EXPECT_EQ(ReadBytes(folder.Path("a.smelt")), ReadBytes(folder.Path("b.smelt")));
  EXPECT_TRUE(
      Fails(BuildCentre().Save(folder.Path("no/a.json")), SMELT_FILE_ERROR, "cannot write"));
}

TEST(GraphTest, ACompiledFileHoldsAConstantOnce) {
  std::vector<float> weights(1 << 16);
  std::iota(weights.begin(), weights.end(), 0.0F);
  Graph graph;
  graph.AddInput("x", SMELT_F32, {weights.size()})
      .AddConstant({"w", weights.data(), {std::ssize(weights)}})
      .AddNode("y", "add", {"x", "w"})
      .AddOutput("y");
  const ScratchFolder folder;
  ASSERT_TRUE(IsOk(Program::Compile(graph).Save(folder.Path("a.smelt"))));
  EXPECT_LT(ReadBytes(folder.Path("a.smelt")).size(), weights.size() * sizeof(float) * 11 / 10);
}

TEST(GraphTest, ALoadedOneMayHaveInputsFixedAndNodesAdded) {
  const Centre centre(2);
  Graph graph = Graph::Load(CentreGraph(), {{"x", centre.x.data(), {2, 4}}});
  graph.AddNode("floor", "maximum", {"mean", -HUGE_VAL})
      .AddNode("best", "argmax", {"floor"})
      .AddOutput("best");
  Centre results(2);
  int64_t best = 0;
  ASSERT_TRUE(
      IsOk(Context(Program::Compile(graph))
               .Run({}, {{results.y.data(), {2, 4}}, {results.mean.data(), {4}}, {&best, {}}})));
  EXPECT_TRUE(results.IsRight());
  EXPECT_EQ(best, 3);
}

TEST(GraphTest, ConstantsDoNotFollowTheirFile) {
  const ScratchFolder folder;
  folder.Write("w.npy", ReadBytes(DataPath("scalar.npy")));
  const Graph graph = Graph::Load(folder.Write("g.json", R"({"smelt": 1,
      "nodes": [{"name": "w", "op": "constant", "file": "w.npy"}], "outputs": ["w"]})"));
  ASSERT_TRUE(IsOk(graph.Save(folder.Path("before.json"))));
  folder.Write("w.npy", "");
  ASSERT_TRUE(IsOk(graph.Save(folder.Path("after.json"))));
  EXPECT_EQ(ReadBytes(folder.Path("before.json")), ReadBytes(folder.Path("after.json")));
  EXPECT_FALSE(Graph::FromMemory(ReadBytes(folder.Path("g.json"))).ok());
}

TEST(GraphTest, TheFirstMistakeIsHandedOn) {
  const std::vector<std::pair<void (*)(Graph&), std::string>> cases = {
      {[](Graph& g) { g.AddNode("z", "ad", {"x", 1}); },
       R"(node "z" (ad): unknown op "ad"; did you mean "add"?)"},
      {[](Graph& g) { g.AddNode("z", "add", {"x", "maen"}); }, R"(did you mean "mean"?)"},
      {[](Graph& g) { g.AddNode("y", "neg", {"x"}); }, "already used"},
      {[](Graph& g) { g.AddNode("", "neg", {"x"}); }, "must not be empty"},
      {[](Graph& g) { g.AddNode("\xff", "neg", {"x"}); }, "not UTF-8"},
      {[](Graph& g) { g.AddNode("z", "reduce_sum", {"x"}, R"({"axes": [2]})"); }, "axis 2"},
      {[](Graph& g) { g.AddNode("z", "reduce_sum", {"x"}, "axes=1"); }, "attributes"},
      {[](Graph& g) { g.AddNode("z", "neg", {"x"}, R"({"op": "exp"})"); }, "not an attribute"},
      {[](Graph& g) { g.AddInput("z", SMELT_F32, {"2*n"}); }, "or a symbol"},
      {[](Graph& g) { g.AddOutput("y"); }, "already an output"},
      {[](Graph& g) { g.AddOutput("scaled", SMELT_ROW_MAJOR, "mean"); }, "not an input"},
      {[](Graph& g) { g = Graph(); }, "no output"},
  };
  for (const auto& [mistake, part] : cases) {
    Graph graph = BuildCentre();
    mistake(graph);
    graph.AddInput("later", SMELT_F32, {});
    Context context(Program::Compile(graph));
    EXPECT_TRUE(Fails(Centre(2).Run(context), SMELT_INVALID_ARGUMENT, part));
  }
}

TEST(CompileTest, FixesSymbolsAndTakesACpu) {
  const Program program = Program::Compile(BuildCentre(), {.cpu = "x86-64-v2"}, {{"rows", 6}});
  EXPECT_EQ(program.input(0).dims[0].size, 6);
  EXPECT_TRUE(RunsRight(program, 6));
  EXPECT_FALSE(RunsRight(program, 2));
  EXPECT_TRUE(Fails(Program::Compile(BuildCentre(), {}, {{"row", 6}}).status(),
                    SMELT_INVALID_ARGUMENT, R"(did you mean "rows"?)"));
  EXPECT_TRUE(Fails(Program::Compile(BuildCentre(), {.cpu = "z80"}).status(),
                    SMELT_INVALID_ARGUMENT, "unknown CPU"));
}

TEST(CompileTest, ATypicalSizeIsSavedAndLeavesTheSymbolOpen) {
  const ScratchFolder folder;
  Graph graph = BuildCentre();
  ASSERT_TRUE(IsOk(graph.SetTypicalSize("rows", 2).Save(folder.Path("a.json"))));
  EXPECT_NE(ReadBytes(folder.Path("a.json")).find(R"("typical_sizes": {"rows": 2})"),
            std::string::npos);
  EXPECT_TRUE(RunsRight(Program::Compile(Graph::Load(folder.Path("a.json"))), kManyRows));
  EXPECT_EQ(graph.SetTypicalSize("row", 2).status().code(), SMELT_INVALID_ARGUMENT);
}

TEST(CompileTest, FixesStrides) {
  Graph graph;
  graph.AddInput("x", SMELT_F32, {"n"}, SMELT_STRIDED)
      .AddNode("y", "reduce_sum", {"x"})
      .AddOutput("y");
  Context context(Program::Compile(graph, {.strides = {{"x", 0, {8, nullptr}}}}));
  const std::array<float, 4> x = {1, 2, 4, 8};
  float y = 0;
  EXPECT_TRUE(IsOk(context.Run({Tensor(x.data(), {2}, {8})}, {{&y, {}}})));
  EXPECT_EQ(y, 5);
  EXPECT_EQ(context.Run({{x.data(), {2}}}, {{&y, {}}}).code(), SMELT_INVALID_ARGUMENT);
}

TEST(CompileTest, ManyThreadsCompileOneGraphAtOnce) {
  const Graph graph = BuildCentre();
  std::vector<std::jthread> callers;
  for (int caller = 0; caller < 6; ++caller) {
    callers.emplace_back([&] {
      for (int turn = 0; turn < 3; ++turn) EXPECT_TRUE(RunsRight(Program::Compile(graph)));
    });
  }
}

TEST(CompileTest, TheCallersFloatModeChangesNothingAndIsKept) {
  const auto compute = [] {
    const Graph graph = Graph::FromMemory(R"({"smelt": 1,
        "inputs": [{"name": "x", "dtype": "f32", "shape": [2]}],
        "nodes": [{"name": "c", "op": "constant", "dtype": "f32", "value": [0.7, 1e-40]},
                  {"name": "folded", "op": "div", "inputs": ["c", 3]},
                  {"name": "y", "op": "div", "inputs": ["folded", "x"]}], "outputs": ["y"]})");
    const std::array<float, 2> x = {7, 3};
    std::array<uint32_t, 2> y = {};
    EXPECT_TRUE(IsOk(Context(Program::Compile(graph))
                         .Run({{x.data(), {2}}}, {{"y", SMELT_F32, y.data(), {2}}})));
    return y;
  };
  const std::array<uint32_t, 2> plain = compute();
  EXPECT_NE(plain[1], 0);
  std::fesetround(FE_UPWARD);
  feenableexcept(FE_UNDERFLOW | FE_INVALID);
  constexpr unsigned kDenormalsAreZero = 0x40;
  const unsigned odd = _mm_getcsr() | _MM_FLUSH_ZERO_ON | kDenormalsAreZero;
  _mm_setcsr(odd);
  const std::array<uint32_t, 2> under_odd_mode = compute();
  const unsigned after = _mm_getcsr();
  const int rounding = std::fegetround();
  std::fesetenv(FE_DFL_ENV);
  EXPECT_EQ(under_odd_mode, plain);
  EXPECT_EQ(after, odd);
  EXPECT_EQ(rounding, FE_UPWARD);
}

}  // namespace
}  // namespace smelt
