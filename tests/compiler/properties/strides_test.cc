// Strided inputs: their variants, fixed strides, and the bits that all must share.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <memory>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "ir/interpreter/cursor.h"
#include "ir/tolerance/reference.h"
#include "runtime/context.h"
#include "tests/compiler/hunt/compiled_graph.h"
#include "tests/compiler/hunt/shrunk_thresholds.h"
#include "tests/compiler/properties/variant_taken.h"
#include "tests/support/graph_text.h"
#include "tests/support/random.h"

namespace smelt {
namespace {

using testing::HasSubstr;
using testing::Not;

Graph StridedGraph(const std::string& text) {
  Graph graph = ParseGraph(text).value();
  graph.inputs.front().layout = Layout::kStrided;
  return graph;
}

Tensor SmoothValues(const Extents& shape, Layout layout = Layout::kRowMajor) {
  Random random(1);
  const Tensor values = Tensor::Allocate(DType::kF32, shape).value();
  FillSmoothly(random, values);
  return Tensor::CopyOf(values, layout).value();
}

// The schedule, in words, that a run on these inputs takes.
std::string ScheduleTaken(const Program& program, absl::Span<const TensorView> inputs) {
  return VariantTaken(program, inputs).schedule;
}

std::string ScheduleTaken(const Program& program, const Tensor& input) {
  return ScheduleTaken(program, std::vector<TensorView>{input});
}

TEST(Strides, ChooseTheScheduleAndChangeNoBit) {
  struct Row {
    const char* node;
    Extents shape;
    bool is_copied;
  };
  const std::vector<Row> rows = {{"reduce_sum(x) axes=[1]", {37, 4200}, false},
                                 {"reduce_sum(x) axes=[1]", {9, 70001}, false},
                                 {"reduce_logsumexp(x) axes=[1]", {37, 300}, false},
                                 {"argmax(x) axis=1", {37, 300}, false},
                                 {"reduce_sum(x) axes=[0]", {70001, 21}, false},
                                 {"reduce_variance(x) axes=[0]", {4200, 3}, false},
                                 {"reduce_max(x) axes=[0]", {370, 30}, false},
                                 {"reduce_min(x)", {37, 300}, false},
                                 {"neg(x)", {37, 300}, false},
                                 {"reduce_variance(x) axes=[1]", {37, 300}, false},
                                 {"reduce_sum(x)", {37, 300}, false},
                                 {"reduce_sum(x)", {37, 20001}, true}};
  for (const auto& [node, shape, is_copied] : rows) {
    const Graph graph = StridedGraph(std::string("x = f32[n,m]; y = ") + node);
    for (const bool checked : {false, true}) {
      SCOPED_TRACE(node);
      const auto program = CompileAndLoad(graph, {.cpu = "x86-64-v2", .checked = checked}).value();
      const Tensor by_rows = SmoothValues(shape);
      const Tensor by_columns = SmoothValues(shape, Layout::kColumnMajor);
      EXPECT_NE(ScheduleTaken(*program, by_columns), ScheduleTaken(*program, by_rows));
      EXPECT_EQ(absl::StrContains(ScheduleTaken(*program, by_columns), "copy"), is_copied);
      const Tensor expected = RunFenced(program, {by_rows}).value().front();
      const Tensor found = RunFenced(program, {by_columns}, {.threads = 2}).value().front();
      EXPECT_EQ(FindBitMismatch(expected, found), "");
      EXPECT_EQ(FindMismatch(References(graph, {by_rows}).value().front(), found), "");
    }
  }
}

TEST(Strides, NeedNoCopyForASoftmaxAlongShortContiguousColumns) {
  const auto program =
      CompileAndLoad(StridedGraph("x = f32[n,70,37]; y = softmax(x) axis=0"), {.checked = true})
          .value();
  for (const int64_t rows : {100, 1024, 1025}) {
    const Tensor by_columns = SmoothValues({rows, 70, 37}, Layout::kColumnMajor);
    EXPECT_EQ(absl::StrContains(ScheduleTaken(*program, by_columns), "copy"), rows > 1024);
    EXPECT_EQ(FindBitMismatch(RunFenced(program, {SmoothValues({rows, 70, 37})}).value().front(),
                              RunFenced(program, {by_columns}, {.threads = 2}).value().front()),
              "");
  }
}

// The same elements, with their axes in this order from the outermost.
Tensor LyingAs(std::vector<int> inward, const Tensor& dense) {
  Tensor view = Tensor::Allocate(dense.dtype, dense.shape).value();
  int64_t stride = ByteSize(dense.dtype);
  std::ranges::reverse(inward);
  for (const int axis : inward)
    view.strides[axis] = std::exchange(stride, stride * dense.shape[axis]);
  CopyElements(dense, view);
  return view;
}

TEST(Strides, SumsOverSeveralPermutedAxesAreTransposedInSwaths) {
  struct Row {
    const char* text;
    std::vector<int> inward;
  };
  const Tensor dense = SmoothValues({37, 70, 45});
  for (const auto& [text, inward] :
       std::vector<Row>{{"x = f32[37,70,45]; y = reduce_sum(x) axes=[0,1]", {0, 2, 1}},
                        {"x = f32[37,70,45]; y = reduce_sum(x) axes=[1,2]", {0, 2, 1}},
                        {"x = f32[37,70,45]; y = reduce_variance(x)", {0, 2, 1}},
                        {"x = f32[n,m,k]; y = reduce_variance(x) axes=[1,2]", {0, 2, 1}},
                        {"x = f32[n,70,45]; y = reduce_logsumexp(x) axes=[0,2]", {1, 2, 0}}}) {
    SCOPED_TRACE(text);
    const auto program = CompileAndLoad(StridedGraph(text), {.checked = true}).value();
    const Tensor view = LyingAs(inward, dense);
    EXPECT_THAT(ScheduleTaken(*program, view), HasSubstr("in swaths"));
    EXPECT_EQ(FindBitMismatch(RunFenced(program, {dense}).value().front(),
                              RunFenced(program, {view}, {.threads = 2}).value().front()),
              "");
  }
}

TEST(Strides, ManySymbolicAxesMayBePermuted) {
  for (const auto& [sizes, inward] : {std::pair("a,b,c,d,e", std::vector{0, 1, 2, 4, 3}),
                                      {"a,b,c,d,e,f,g", {0, 1, 2, 3, 4, 6, 5}}}) {
    Extents shape(inward.size(), 3);
    shape.end()[-2] = shape.back() = 17;
    const Tensor dense = SmoothValues(shape);
    const auto program =
        CompileAndLoad(StridedGraph(absl::StrCat("x = f32[", sizes, "]; y = reduce_variance(x)")),
                       {})
            .value();
    const auto found = RunFenced(program, {LyingAs(inward, dense)});
    ASSERT_EQ(found.status(), absl::OkStatus()) << sizes;
    EXPECT_EQ(FindBitMismatch(RunFenced(program, {dense}).value().front(), found->front()), "");
  }
}

TEST(Strides, TwoInputsGiveTheSameBitsAlikeOrMixedAndTakeMemoryOnlyForCopiesMade) {
  const Tensor by_rows = SmoothValues({37, 3000});
  const Tensor by_columns = SmoothValues({37, 3000}, Layout::kColumnMajor);
  const int64_t bytes = by_rows.size() * ByteSize(by_rows.dtype);
  for (const std::string node : {"reduce_sum(p) axes=[0]", "reduce_sum(p) axes=[1]",
                                 "reduce_variance(p)", "softmax(p) axis=1"}) {
    SCOPED_TRACE(node);
    Graph graph = StridedGraph("a = f32[n,m]; b = f32[n,m]; p = mul(a, b); y = " + node);
    graph.inputs.back().layout = Layout::kStrided;
    const auto program = CompileAndLoad(graph, {.checked = true}).value();
    const auto context = Context::Create(program, {.threads = 1}).value();
    const Tensor expected = RunFenced(program, {by_rows, by_rows}).value().front();
    for (const auto& [a, b] :
         {std::pair(by_columns, by_columns), {by_columns, by_rows}, {by_rows, by_columns}})
      EXPECT_EQ(
          FindBitMismatch(expected, RunFenced(program, {a, b}, {.threads = 2}).value().front()),
          "");
    EXPECT_LT(context->WorkspaceBytes({by_rows, by_rows}, {}).value(), bytes);
    EXPECT_LT(context->WorkspaceBytes({by_columns, by_rows}, {}).value(), 2 * bytes);
    EXPECT_NE(ScheduleTaken(*program, {by_columns, by_columns}),
              ScheduleTaken(*program, {by_rows, by_rows}));
  }
}

// The same elements, with one axis moved inside or all of them reversed.
Tensor Permuted(Random& random, const Tensor& dense) {
  std::vector<int> inward(dense.rank());
  std::iota(inward.begin(), inward.end(), 0);
  const auto moved = inward.begin() + random.Between(0, dense.rank() - 2);
  std::rotate(moved, moved + 1, inward.end());
  if (random.Chance(0.25)) std::ranges::sort(inward, std::greater<>());
  return LyingAs(inward, dense);
}

// Of an input of this shape, along some of its axes.
std::string RandomReduction(Random& random, DType dtype, const Extents& shape) {
  std::vector<std::string> sizes;
  std::vector<int> axes;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    sizes.push_back(random.Chance(axis == 0 ? 0.7 : 0.2) ? absl::StrCat("n", axis)
                                                         : absl::StrCat(shape[axis]));
    if (random.Chance(0.6)) axes.push_back(axis);
  }
  if (axes.empty()) axes = {static_cast<int>(shape.size()) - 1};
  const std::string nodes =
      random.OneOf({"y = reduce_sum(x) $0", "y = softmax(x) axis=$1", "y = argmax(x) axis=$1",
                    "y = reduce_variance(x) $0", "y = reduce_variance(x) $0",
                    "y = reduce_logsumexp(x) $0", "p = mul(x, x); y = reduce_mean(p) $0",
                    "n = neg(x); m = lt(n, x); y = reduce_variance(x, m) $0",
                    "a = reduce_max(x) $0; v = reduce_variance(x) $0; y = add(a, v)"});
  return absl::StrCat(
      "x = ", Name(dtype), "[", absl::StrJoin(sizes, ","), "]; ",
      absl::Substitute(nodes, "axes=[" + absl::StrJoin(axes, ",") + "]", axes.back()));
}

// Compares runs on permuted views with one on dense data. `note` is told of each view.
void CheckPermutedAxes(
    Layout declared, const std::vector<uint64_t>& seeds,
    absl::FunctionRef<void(std::shared_ptr<const Program>, const Tensor&)> note) {
  for (const uint64_t seed : seeds) {
    Random random(seed);
    Extents shape(random.Between(2, 4));
    for (int64_t& size : shape)
      size = random.Between(2, shape.size() == 4 ? 22 : shape.size() == 3 ? 70 : 400);
    const DType dtype = random.OneOf({DType::kF32, DType::kF32, DType::kF64, DType::kBF16});
    const std::string text = RandomReduction(random, dtype, shape);
    SCOPED_TRACE(absl::StrCat("seed ", seed, ": ", text, " on ", absl::StrJoin(shape, ",")));
    Thresholds thresholds = random.Chance(0.6) ? ShrunkThresholds(random) : Thresholds();
    thresholds.small_kernel = 1;
    Graph graph = ParseGraph(text).value();
    graph.inputs.front().layout = declared;
    const auto program = CompileAndLoad(
        graph, {.cpu = random.OneOf({"", "", "x86-64-v2"}),
                .checked = random.Chance(0.5),
                .adjust_target = [&](Target& target) { target.machine.thresholds = thresholds; }});
    ASSERT_EQ(program.status(), absl::OkStatus());
    const Tensor dense = Tensor::Allocate(dtype, shape).value();
    (random.Chance(0.7) ? FillSmoothly : FillVariously)(random, dense);
    const Tensor expected = RunFenced(*program, {dense}).value().front();
    for (const Edge edge : {Edge::kStart, Edge::kEnd, Edge::kEnd}) {
      const Tensor view = Permuted(random, dense);
      SCOPED_TRACE(absl::StrCat("with strides ", absl::StrJoin(view.strides, ",")));
      const auto found = RunFenced(*program, {view}, {.threads = 2, .edge = edge});
      ASSERT_EQ(found.status(), absl::OkStatus());
      ASSERT_EQ(FindBitMismatch(expected, found->front()), "");
      note(*program, view);
    }
  }
}

TEST(Strides, PermutedAxesChangeNoBitOfAReduction) {
  std::map<std::string, int> taken = {
      {"blocks stored", 0}, {"rows transposed", 0}, {"in strips", 0}, {"in swaths", 0}};
  const std::vector<uint64_t> seeds = Seeds(120);
  CheckPermutedAxes(Layout::kStrided, seeds, [&](const auto& program, const Tensor& view) {
    const std::string schedule = ScheduleTaken(*program, view);
    for (auto& [kind, count] : taken) count += absl::StrContains(schedule, kind) ? 1 : 0;
  });
  for (const auto& [kind, count] : taken) EXPECT_TRUE(count > 0 || seeds.size() < 120) << kind;
}

TEST(Strides, PermutedAxesChangeNoBitWhereDenseDataIsDeclared) {
  const std::vector<uint64_t> seeds = Seeds(120);
  size_t in_place = 0;
  CheckPermutedAxes(Layout::kRowMajor, seeds, [&](const auto& program, const Tensor& view) {
    const auto context = Context::Create(program, {.threads = 1}).value();
    if (context->WorkspaceBytes({view}, {}).value() < view.size() * ByteSize(view.dtype))
      ++in_place;
  });
  EXPECT_TRUE(in_place > seeds.size() / 2 || seeds.size() < 120) << in_place;
}

TEST(Strides, AColumnMajorInputWithAShortFirstAxisHasAVariant) {
  const Tensor x = SmoothValues({3, 130, 301}, Layout::kColumnMajor);
  const Tensor dense = Tensor::CopyOf(x, Layout::kRowMajor).value();
  for (const char* node : {"neg(x)", "reduce_max(x) axes=[1,2]", "reduce_variance(x) axes=[1,2]"}) {
    Graph graph = ParseGraph(std::string("x = f32[3,130,301]; y = ") + node).value();
    graph.inputs.front().layout = Layout::kStrided;
    const auto program = CompileAndLoad(graph, {.checked = true}).value();
    EXPECT_NE(ScheduleTaken(*program, x), ScheduleTaken(*program, dense)) << node;
    EXPECT_EQ(FindBitMismatch(RunFenced(program, {dense}).value().front(),
                              RunFenced(program, {x}).value().front()),
              "");
  }
}

TEST(Strides, ShortRowsOfAColumnMajorInputTakeOneKernelThatTransposes) {
  const Tensor x = SmoothValues({70, 300, 5}, Layout::kColumnMajor);
  for (const char* node : {"softmax(x)", "reduce_sum(x) axes=[2]", "argmax(x) axis=2"}) {
    Graph graph = ParseGraph(std::string("x = f32[70,300,5]; y = ") + node).value();
    graph.inputs.front().layout = Layout::kColumnMajor;
    const auto program = CompileAndLoad(graph, {}).value();
    EXPECT_EQ(program->plan().calls.size(), 1) << node;
    EXPECT_THAT(ScheduleTaken(*program, x), HasSubstr("rows transposed")) << node;
    EXPECT_EQ(FindMismatch(References(graph, {x}).value().front(),
                           RunFenced(program, {x}).value().front()),
              "");
  }
}

TEST(Strides, PaddedJoinedAndLookedUpColumnsAreTransposedAndNotGathered) {
  for (const char* nodes :
       {"y = pad(x) before=[1,1] after=[2,1]", "y = pad(x) before=[2,1] after=[1,1] mode=reflect",
        "y = concat(x, x) axis=0", "y = concat(x, x) axis=1",
        "y = gather(x, i64[5]{-1,0,2,2,1}) axis=1",
        "u = unsqueeze(x) axes=[0]; n = neg(u); y = concat(u, n) axis=0"}) {
    for (const Extents& shape : {Extents{20003, 4}, Extents{270, 301}}) {
      SCOPED_TRACE(absl::StrCat(nodes, " on ", absl::StrJoin(shape, ",")));
      Graph graph =
          ParseGraph(absl::StrCat("x = f32[", absl::StrJoin(shape, ","), "]; ", nodes)).value();
      graph.inputs.front().layout = Layout::kColumnMajor;
      const auto program = CompileAndLoad(graph, {}).value();
      const Tensor x = SmoothValues(shape, Layout::kColumnMajor);
      // A stack's parts have no guards, so a few columns of them are woven.
      const bool is_woven = absl::StrContains(nodes, "unsqueeze") && shape.back() == 4;
      EXPECT_THAT(ScheduleTaken(*program, x), HasSubstr(is_woven ? ",4] in" : "rows transposed"));
      const Reference expected = References(graph, {x}).value().front();
      for (const Edge edge : {Edge::kStart, Edge::kEnd})
        EXPECT_EQ(FindMismatch(expected, RunFenced(program, {x}, {.edge = edge})->front()), "");
    }
  }
}

TEST(Strides, AViewIsCopiedIfItsShortRowsWouldBeStoredWholePagesApart) {
  for (const int64_t middle : {250, 256}) {
    const Graph graph = StridedGraph(absl::StrCat("x = f32[n,", middle, ",4]; y = softmax(x)"));
    const auto program = CompileAndLoad(graph, {}).value();
    Tensor view = SmoothValues({40, middle, 4});
    view.strides = {4, 640, 160};
    EXPECT_EQ(absl::StrContains(ScheduleTaken(*program, view), "copy"), middle == 256);
  }
}

TEST(Strides, OuterLoopsFollowMemoryWhereTheFirstAxisIsContiguous) {
  const Graph graph = StridedGraph("x = f32[n,50,60]; y = reduce_max(x)");
  const auto program = CompileAndLoad(graph, {}).value();
  Tensor view = SmoothValues({40, 50, 60});
  for (const auto& [strides, loops] :
       {std::pair(Extents{4, 160, 8000}, "[60,50,n]"), {{4, 9600, 160}, "[50,60,n]"}}) {
    view.strides = strides;
    EXPECT_THAT(ScheduleTaken(*program, view), HasSubstr(loops));
    EXPECT_EQ(FindMismatch(References(graph, {view}).value().front(),
                           RunFenced(program, {view}).value().front()),
              "");
  }
}

TEST(Strides, ShortStepsReadNothingBeyondTheirEnds) {
  const auto program = CompileAndLoad(StridedGraph("x = f32[n]; y = neg(x)"), {}).value();
  for (const int64_t step : {-2, -1, 2, 3, 4}) {
    for (const auto& [count, edge] :
         {std::pair(64, Edge::kStart), {64, Edge::kEnd}, {131, Edge::kEnd}}) {
      const Tensor view = SlicedView(SmoothValues({1200}), 0, 600, count, step);
      const Tensor found = RunFenced(program, {view}, {.edge = edge}).value().front();
      for (int i = 0; i < count; ++i) ASSERT_EQ(ToDouble(found.Get(i)), -ToDouble(view.Get(i)));
    }
  }
}

TEST(Strides, MaskedStepsOfASliceReadNothingBeyondIt) {
  for (const int step : {-1, 2, -3}) {
    const Graph graph =
        ParseGraph(absl::StrCat("x = f32[n]; s = slice(x) step=", step, "; y = neg(s)")).value();
    const auto program = CompileAndLoad(graph, {}).value();
    for (const auto& [count, edge] :
         {std::pair(1, Edge::kStart), {5, Edge::kEnd}, {70, Edge::kStart}, {70, Edge::kEnd}}) {
      const Tensor x = SmoothValues({count});
      EXPECT_EQ(FindMismatch(References(graph, {x}).value().front(),
                             RunFenced(program, {x}, {.edge = edge}).value().front()),
                "");
    }
  }
}

TEST(Strides, AViewThatOverlapsItselfIsNotCopied) {
  const auto program = CompileAndLoad(StridedGraph("x = f32[n,m]; y = reduce_sum(x)"), {}).value();
  Tensor windows = SmoothValues({1000, 100});
  windows.strides = {4, 8};
  EXPECT_THAT(ScheduleTaken(*program, windows), Not(HasSubstr("copy")));
}

TEST(Strides, FixedOnesAreFollowedAndOthersRefused) {
  const Graph graph = StridedGraph("x = f32[n,40]; y = reduce_sum(x) axes=[1]");
  const auto program =
      CompileAndLoad(graph, {.fixed_strides = {{"x", 0, 4}, {"x", 1, 4 * Dim::Symbol("n")}}})
          .value();
  const Tensor by_columns = SmoothValues({50, 40}, Layout::kColumnMajor);
  EXPECT_THAT(ScheduleTaken(*program, by_columns), HasSubstr("[n] in "));
  EXPECT_EQ(FindMismatch(References(graph, {by_columns}).value().front(),
                         RunFenced(program, {by_columns}).value().front()),
            "");
  EXPECT_THAT(RunFenced(program, {SmoothValues({50, 40})}).status().ToString(),
              HasSubstr(R"(input "x": the code was compiled for another stride along axis 0)"));
  // Strides that reach no second element do not count.
  EXPECT_TRUE(RunFenced(program, {SmoothValues({1, 40})}).ok());
  EXPECT_TRUE(RunFenced(program, {SmoothValues({0, 40})}).ok());
}

TEST(Strides, AFixedOneNeedNotBeWholeElements) {
  const Graph graph = StridedGraph("x = f32[100]; y = neg(x)");
  Tensor fields = Tensor::Allocate(DType::kF32, {125}).value();
  fields.shape = {100};
  fields.strides = {5};
  for (int64_t i = 0; i < 100; ++i) fields.Set(i, static_cast<double>(i));
  const auto program = CompileAndLoad(graph, {.fixed_strides = {{"x", 0, 5}}}).value();
  const Tensor found = RunFenced(program, {fields}).value().front();
  for (int64_t i = 0; i < 100; ++i) EXPECT_EQ(ToDouble(found.Get(i)), -i);
}

TEST(Strides, MistakesInFixedOnesAreNamed) {
  const Graph graph = StridedGraph("x = f32[n,4]; b = f32[4]; y = add(x, b)");
  const std::vector<std::pair<std::vector<FixedStride>, const char*>> mistakes = {
      {{{"z", 0, 4}}, R"(no input "z")"},
      {{{"b", 0, 4}}, R"(only if its layout is "strided")"},
      {{{"x", 2, 4}}, "has no axis 2"},
      {{{"x", 0, Dim::Symbol("k")}}, R"(uses "k")"},
      {{{"x", 1, 4}, {"x", 1, 8}}, "given twice"}};
  for (const auto& [strides, message] : mistakes)
    EXPECT_THAT(Compile(graph, {.fixed_strides = strides}).status().ToString(), HasSubstr(message));
}

}  // namespace
}  // namespace smelt
