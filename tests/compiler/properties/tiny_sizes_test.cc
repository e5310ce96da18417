// The variants for a symbolic innermost size of 1 to 8.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "ir/interpreter/cursor.h"
#include "ir/tolerance/reference.h"
#include "tests/compiler/hunt/compiled_graph.h"
#include "tests/compiler/hunt/shrunk_thresholds.h"
#include "tests/compiler/properties/variant_taken.h"
#include "tests/support/graph_text.h"
#include "tests/support/random.h"

namespace smelt {
namespace {

// Whether a run on this input takes a variant with none of its loops over the symbol c.
bool TakesTinyVariant(const Program& program, const Tensor& input) {
  const Variant& taken = VariantTaken(program, {input});
  return taken.condition.Symbols() == std::vector<std::string>{"c"} &&
         !testing::Value(taken.schedule, testing::ContainsRegex("[[,(]c[], ]"));
}

void DropTinyVariants(std::vector<tree::Schedule>& schedules) {
  const auto has_symbol = [](const Dim& extent) {
    return std::ranges::count(extent.Symbols(), "c") > 0;
  };
  const auto is_tiny = [&](const tree::Schedule& schedule) {
    return std::ranges::none_of(schedule.kernel.extents, has_symbol);
  };
  if (!is_tiny(schedules.back())) std::erase_if(schedules, is_tiny);
}

struct Nodes {
  const char* text;
  // Whether the size may choose its order, if it is reduced.
  bool cannot_be_padded = false;
};

constexpr Nodes kNodes[] = {  // NOLINT(*-avoid-c-arrays)
    {"y = reduce_sum(x) $0"},
    {"p = mul(x, x); y = reduce_sum(p) $0"},
    {"t = tanh(x); y = reduce_sum(t) $0"},
    {"y = softmax(x) axis=$1"},
    {"y = argmax(x) axis=$1"},
    {"y = reduce_max(x) $0"},
    {"y = reduce_logsumexp(x) $0"},
    {"n = neg(x); m = lt(n, x); y = reduce_variance(x, m) $0"},
    {"s = reduce_sum(x) $0 keep_dims=true; y = sub(x, s)"},
    {"y = reduce_variance(x) $0", true},
    {"a = reduce_max(x) $0; v = reduce_mean(x) $0; y = add(a, v)", true}};

TEST(TinySizes, GiveTheBitsOfTheOtherVariantsWhereTheyMust) {
  for (const uint64_t seed : Seeds(40)) {
    Random random(seed);
    const auto rank = static_cast<int>(random.Between(2, 4));
    Extents shape(rank);
    std::vector<std::string> sizes;
    std::vector<int> axes;
    for (int axis = 0; axis < rank; ++axis) {
      shape[axis] = random.Between(1, rank == 4 ? 20 : rank == 3 ? 150 : 3000);
      const bool is_fixed = axis > 0 && random.Chance(0.3);
      sizes.push_back(is_fixed ? absl::StrCat(shape[axis]) : absl::StrCat("n", axis));
      if (random.Chance(0.5)) axes.push_back(axis);
    }
    sizes.back() = "c";
    if (axes.empty()) axes = {rank - 1};
    const DType dtype = random.OneOf({DType::kF32, DType::kF32, DType::kF64, DType::kBF16});
    const Nodes& nodes = kNodes[random.Between(0, std::ssize(kNodes) - 1)];
    const std::string text = absl::StrCat(
        "x = ", Name(dtype), "[", absl::StrJoin(sizes, ","), "]; ",
        absl::Substitute(nodes.text, "axes=[" + absl::StrJoin(axes, ",") + "]", axes.back()));
    const Graph graph = ParseGraph(text).value();
    const Thresholds thresholds = random.Chance(0.5) ? ShrunkThresholds(random) : Thresholds();
    CompileOptions options = {
        .cpu = random.OneOf({"", "", "x86-64-v2"}),
        .checked = random.Chance(0.3),
        .as_declared = true,
        .adjust_target = [&](Target& target) { target.machine.thresholds = thresholds; }};
    SCOPED_TRACE(absl::StrCat("seed ", seed, ": ", text));
    const auto program = CompileAndLoad(graph, options);
    ASSERT_EQ(program.status(), absl::OkStatus());
    options.adjust_schedules = DropTinyVariants;
    const auto others = CompileAndLoad(graph, options).value();
    for (shape.back() = 1; shape.back() <= 8; ++shape.back()) {
      SCOPED_TRACE(absl::StrJoin(shape, ","));
      const Tensor x = Tensor::Allocate(dtype, shape).value();
      (random.Chance(0.7) ? FillSmoothly : FillVariously)(random, x);
      const auto found = RunFenced(
          *program, {x}, {.threads = 2, .edge = random.OneOf({Edge::kStart, Edge::kEnd})});
      ASSERT_EQ(found.status(), absl::OkStatus());
      if (nodes.cannot_be_padded && axes.back() == rank - 1) {
        ASSERT_EQ(FindMismatch(References(graph, {x}).value().front(), found->front()), "");
      } else {
        ASSERT_EQ(FindBitMismatch(RunFenced(others, {x}).value().front(), found->front()), "");
      }
    }
  }
}

// The program gives one result for each column of `x`, which has 9.
void ExpectBitsOfWideTable(const std::shared_ptr<const Program>& program, const Tensor& x) {
  const Tensor whole = RunFenced(program, {x}).value().front();
  for (int64_t columns = 1; columns <= 8; ++columns) {
    const Tensor few =
        Tensor::WithLayout(SlicedView(x, x.rank() - 1, 0, columns, 1), Layout::kRowMajor).value();
    EXPECT_EQ(FindBitMismatch(
                  SlicedView(whole, 0, 0, columns, 1),
                  RunFenced(program, {few}, {.threads = 2, .edge = Edge::kEnd}).value().front()),
              "")
        << ToString(few.type());
  }
}

TEST(TinySizes, RunBlocksAbreastWithTheBitsOfAWideTable) {
  for (const char* nodes : {"y = reduce_variance(x) axes=[0]", "y = reduce_logsumexp(x) axes=[0]",
                            "n = neg(x); m = lt(n, x); y = reduce_variance(x, m) axes=[0]",
                            "a = argmax(x) axis=0; c = cast(a) dtype=f32; v = reduce_variance(x) "
                            "axes=[0]; y = add(c, v)"}) {
    const Graph graph = ParseGraph(std::string("x = f32[n,c]; ") + nodes).value();
    const auto program = CompileAndLoad(graph, {.checked = true, .as_declared = true}).value();
    EXPECT_THAT(CompileToText(graph, {}, CompileStage::kSchedule).value(),
                testing::HasSubstr("abreast"));
    Random random(1);
    for (const int64_t rows : {511, 512, 513, 70'001}) {
      const Tensor x = Tensor::Allocate(DType::kF32, {rows, 9}).value();
      FillSmoothly(random, x);
      SCOPED_TRACE(nodes);
      ExpectBitsOfWideTable(program, x);
    }
  }
}

TEST(TinySizes, FillTheLanesOfCostlyWorkWithTheBitsOfAWideTable) {
  const Graph graph =
      ParseGraph("x = f32[n,k,c]; t = tanh(x); y = reduce_sum(t) axes=[0,1]").value();
  const auto program = CompileAndLoad(graph, {.checked = true, .as_declared = true}).value();
  EXPECT_THAT(CompileToText(graph, {.cpu = "x86-64-v4"}, CompileStage::kSchedule).value(),
              testing::AllOf(testing::HasSubstr("< k in 16 lanes, then 4 masked"),
                             testing::HasSubstr("< k in 8 lanes, then 2 masked")));
  Random random(1);
  for (const int64_t length : {1, 17, 70}) {
    const Tensor x = Tensor::Allocate(DType::kF32, {300, length, 9}).value();
    FillSmoothly(random, x);
    ExpectBitsOfWideTable(program, x);
  }
}

TEST(TinySizes, HaveVariantsInReversedRowsAndInResults) {
  for (const char* text :
       {"x = f32[n,c]; y = slice(x) axis=1 step=-1", "x = f32[n,c]; y = slice(x) axis=1 step=2",
        "x = f32[n,c]; y = slice(x) axis=0 step=2", "x = f32[c,n]; y = transpose(x) perm=[1,0]"}) {
    const Graph graph = ParseGraph(text).value();
    const auto program = CompileAndLoad(graph, {.checked = true}).value();
    Random random(1);
    for (int64_t size = 1; size <= 9; ++size) {
      SymbolValues symbols;
      symbols.Set("n", 77);
      symbols.Set("c", size);
      const Tensor x =
          Tensor::Allocate(DType::kF32, symbols.Evaluate(graph[0].type.shape).value()).value();
      FillSmoothly(random, x);
      EXPECT_EQ(TakesTinyVariant(*program, x), size <= 8) << text << size;
      EXPECT_EQ(FindMismatch(References(graph, {x}).value().front(),
                             RunFenced(program, {x}).value().front()),
                "")
          << text << size;
    }
  }
}

TEST(TinySizes, MayLeaveAnotherAxisEmpty) {
  for (const char* node : {"reduce_sum(s) axes=[1]", "reduce_variance(s) axes=[1,2]",
                           "reduce_sum(s) axes=[0]", "softmax(s) axis=1", "neg(s)"}) {
    const Graph graph =
        ParseGraph(std::string("x = f32[n,c,c]; s = slice(x) axis=1 start=2; y = ") + node).value();
    const auto program = CompileAndLoad(graph, {.checked = true}).value();
    Random random(1);
    for (int64_t size = 1; size <= 9; ++size) {
      const Tensor x = Tensor::Allocate(DType::kF32, {70, size, size}).value();
      FillSmoothly(random, x);
      EXPECT_EQ(FindMismatch(References(graph, {x}).value().front(),
                             RunFenced(program, {x}).value().front()),
                "")
          << node << size;
    }
  }
}

TEST(TinySizes, HaveVariantsUnlessTheGraphExpectsALargeSize) {
  for (const char* node : {"reduce_sum(x) axes=[0]", "reduce_variance(x) axes=[1]", "softmax(x)"}) {
    Graph graph = ParseGraph(std::string("x = f32[n,c]; y = ") + node).value();
    const auto usual = CompileAndLoad(graph, {}).value();
    const auto without = CompileAndLoad(graph, {.adjust_schedules = DropTinyVariants}).value();
    graph.typical_sizes["c"] = 100;
    const auto wide = CompileAndLoad(graph, {}).value();
    for (int64_t size = 1; size <= 9; ++size) {
      const Tensor x = Tensor::Allocate(DType::kF32, {50, size}).value();
      EXPECT_EQ(TakesTinyVariant(*usual, x), size <= 8) << node << size;
      EXPECT_FALSE(TakesTinyVariant(*without, x)) << node << size;
      EXPECT_FALSE(TakesTinyVariant(*wide, x)) << node << size;
    }
  }
}

}  // namespace
}  // namespace smelt
