// The variants in which short symbolic rows share a step, and yet keep the order of long ones.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "ir/tolerance/reference.h"
#include "tests/compiler/hunt/compiled_graph.h"
#include "tests/compiler/hunt/shrunk_thresholds.h"
#include "tests/compiler/properties/variant_taken.h"
#include "tests/support/graph_text.h"
#include "tests/support/random.h"

namespace smelt {
namespace {

bool RowsShareSteps(const Program& program, const Tensor& input) {
  return program.plan().calls.size() == 1 &&
         absl::StartsWith(VariantTaken(program, {input}).schedule, "[n] in");
}

void KeepOnlyTheUsualVariant(std::vector<tree::Schedule>& schedules) {
  schedules.erase(schedules.begin(), schedules.end() - 1);
}

CompileOptions RandomOptions(Random& random) {
  const Thresholds thresholds = random.Chance(0.3) ? ShrunkThresholds(random) : Thresholds();
  return {.cpu = random.OneOf({"", "", "x86-64-v2"}),
          .checked = random.Chance(0.3),
          .as_declared = true,
          .adjust_target = [=](Target& target) { target.machine.thresholds = thresholds; }};
}

// Each gives `v` from `x`, in an order that short rows cannot change.
constexpr const char* kRowWork[] = {  // NOLINT(*-avoid-c-arrays)
    "r = reduce_sum(x) axes=[1] keep_dims=true; v = mul(x, r)",
    "r = reduce_max(x) axes=[1] keep_dims=true; v = sub(x, r)",
    "r = reduce_logsumexp(x) axes=[1] keep_dims=true; v = sub(x, r)", "v = softmax(x)"};

constexpr const char* kColumnWork[] = {  // NOLINT(*-avoid-c-arrays)
    "y = reduce_sum(v) axes=[0]",
    "y = reduce_mean(v) axes=[0]",
    "y = reduce_min(v) axes=[0]",
    "y = reduce_variance(v) axes=[0]",
    "y = reduce_logsumexp(v) axes=[0]",
    "m = gt(x, 0); y = reduce_sum(v, m) axes=[0]",
    "m = gt(x, 0); y = reduce_mean(v, m) axes=[0]",
    "m = gt(v, x); y = reduce_sum(m) axes=[0]",
    "m = gt(v, x); y = reduce_any(m) axes=[0]"};

// If both sizes were mere guesses, fusion would keep rows and columns apart.
Graph WithTypicalRows(const std::string& text) {
  Graph graph = ParseGraph(text).value();
  graph.typical_sizes["n"] = 256;
  return graph;
}

TEST(ColumnReductions, KeepTheirBitsWhereRowsShareAStep) {
  int shared = 0;
  const auto seeds = Seeds(36);
  for (const uint64_t seed : seeds) {
    Random random(seed);
    const DType dtype = random.OneOf({DType::kF32, DType::kF32, DType::kF64, DType::kBF16});
    const std::string text = absl::StrCat("x = ", Name(dtype), "[n,c]; ",
                                          kRowWork[random.Between(0, std::ssize(kRowWork) - 1)],
                                          "; ", kColumnWork[seed % std::size(kColumnWork)]);
    SCOPED_TRACE(absl::StrCat("seed ", seed, ": ", text));
    const Graph graph = WithTypicalRows(text);
    CompileOptions options = RandomOptions(random);
    const auto program = CompileAndLoad(graph, options).value();
    options.adjust_schedules = KeepOnlyTheUsualVariant;
    const auto usual = CompileAndLoad(graph, options).value();
    for (const int64_t columns : {1, 2, 3, 4, 5, 13, 24}) {
      const Tensor x = Tensor::Allocate(dtype, {random.Between(1, 700), columns}).value();
      SCOPED_TRACE(ToString(x.type()));
      (random.Chance(0.7) ? FillSmoothly : FillVariously)(random, x);
      const auto found =
          RunFenced(program, {x}, {.threads = 2, .edge = random.OneOf({Edge::kStart, Edge::kEnd})});
      ASSERT_EQ(found.status(), absl::OkStatus());
      ASSERT_EQ(FindBitMismatch(RunFenced(usual, {x}).value().front(), found->front()), "");
      shared += RowsShareSteps(*program, x) ? 1 : 0;
    }
  }
  EXPECT_GE(shared, std::ssize(seeds));
}

TEST(ColumnReductions, DoNotChangeWhereShortRowsGetAnOrderOfTheirOwn) {
  const Graph graph = WithTypicalRows(
      "x = f32[n,c]; v = reduce_variance(x) axes=[1]; s = reduce_sum(x) axes=[0]; return v s");
  const auto program = CompileAndLoad(graph, {.checked = true}).value();
  Random random(1);
  const Tensor wide = Tensor::Allocate(DType::kF32, {3001, 100}).value();
  FillSmoothly(random, wide);
  Tensor sums = RunFenced(program, {wide}).value().back();
  for (const int64_t columns : {24, 7, 3, 1}) {
    const Tensor x = Tensor::Allocate(DType::kF32, {3001, columns}).value();
    for (int64_t i = 0; i < x.size(); ++i) x.Set(i, wide.Get((i / columns * 100) + (i % columns)));
    EXPECT_TRUE(RowsShareSteps(*program, x)) << columns;
    const std::vector<Tensor> found = RunFenced(program, {x}, {.threads = 2}).value();
    EXPECT_EQ(FindMismatch(References(graph, {x}).value().front(), found.front()), "") << columns;
    sums.shape = {columns};
    EXPECT_EQ(FindBitMismatch(sums, found.back()), "") << columns;
  }
}

TEST(ColumnReductions, RunOnPastTheEndOfARowWithoutChangingAResult) {
  for (const char* column_work : kColumnWork) {
    const Graph graph =
        WithTypicalRows(absl::StrCat("x = f32[n,c]; ", kRowWork[2], "; ", column_work));
    const auto program = CompileAndLoad(graph, {.checked = true, .as_declared = true}).value();
    Random random(1);
    for (const int64_t columns : {25, 33, 47, 64, 130}) {
      const Tensor x = Tensor::Allocate(DType::kF32, {200, columns}).value();
      FillSmoothly(random, x);
      EXPECT_EQ(FindMismatch(References(graph, {x}).value().front(),
                             RunFenced(program, {x}, {.threads = 2}).value().front()),
                "")
          << column_work << ", " << columns;
    }
  }
  const Graph sums = WithTypicalRows(
      "x = f32[n,c]; r = reduce_sum(x) axes=[1]; s = reduce_sum(x) axes=[0]; return r s");
  EXPECT_TRUE(
      absl::StrContains(CompileToText(sums, {}, CompileStage::kSchedule).value(), "unused"));
}

TEST(ColumnReductions, TakeNoMaskedVarianceLaneByLane) {
  const Graph graph = WithTypicalRows(
      "x = f32[n,c]; m = gt(x, 0); v = reduce_variance(x, m) axes=[0]; r = "
      "reduce_min(x) axes=[1]; return v r");
  EXPECT_FALSE(RowsShareSteps(*CompileAndLoad(graph, {}).value(),
                              Tensor::Allocate(DType::kF32, {1000, 12}).value()));
}

TEST(ShortColumns, NeedNoTileAndKeepTheirBits) {
  Random random(1);
  for (const char* node :
       {"reduce_sum(x) axes=[0]", "reduce_variance(x) axes=[0]", "softmax(x) axis=0"}) {
    const Graph graph = ParseGraph(std::string("x = f32[n,2500]; y = ") + node).value();
    const auto program = CompileAndLoad(graph, {.checked = true, .as_declared = true}).value();
    const auto usual = CompileAndLoad(graph, {.adjust_schedules = KeepOnlyTheUsualVariant}).value();
    for (const int64_t rows : {1, 3, 24, 25}) {
      SCOPED_TRACE(absl::StrCat(node, " of ", rows));
      const Tensor x = Tensor::Allocate(DType::kF32, {rows, 2500}).value();
      FillVariously(random, x);
      EXPECT_EQ(absl::StrContains(VariantTaken(*program, {x}).schedule, "tiles"), rows > 24);
      EXPECT_EQ(FindBitMismatch(RunFenced(usual, {x}).value().front(),
                                RunFenced(program, {x}, {.threads = 2}).value().front()),
                "");
    }
  }
}

// Padding must change no bit of these, so short rows have no order of their own.
TEST(Variances, WithAMaskRunTheirStrandsInTurnWithTheSameBits) {
  int in_turn = 0;
  const auto seeds = Seeds(16);
  for (const uint64_t seed : seeds) {
    Random random(seed);
    const DType dtype = random.OneOf({DType::kF32, DType::kF64, DType::kF16});
    const std::string text = absl::StrCat(
        "x = ", Name(dtype), "[n,c]; m = gt(x, 0); ",
        random.OneOf(
            {"y = reduce_variance(x, m) axes=[1]",
             "v = reduce_variance(x, m) axes=[1]; s = reduce_sum(x) axes=[1]; y = add(v, s)",
             "v = reduce_variance(x, m) axes=[1] keep_dims=true; a = reduce_mean(x, m) "
             "axes=[1] keep_dims=true; d = sub(x, a); q = mul(d, v); y = softmax(q)"}));
    SCOPED_TRACE(absl::StrCat("seed ", seed, ": ", text));
    const Graph graph = ParseGraph(text).value();
    CompileOptions options = RandomOptions(random);
    const auto program = CompileAndLoad(graph, options).value();
    in_turn += absl::StrContains(CompileToText(graph, options, CompileStage::kSchedule).value(),
                                 "accumulate fold")
                   ? 1
                   : 0;
    options.adjust_schedules = KeepOnlyTheUsualVariant;
    const auto usual = CompileAndLoad(graph, options).value();
    for (const int64_t length : {1, 2, 3, 4, 5, 8, 9, 16, 17, 33, 72}) {
      const Tensor x = Tensor::Allocate(dtype, {random.Between(1, 200), length}).value();
      (random.Chance(0.5) ? FillSmoothly : FillVariously)(random, x);
      ASSERT_EQ(FindBitMismatch(RunFenced(usual, {x}).value().front(),
                                RunFenced(program, {x}, {.threads = 2}).value().front()),
                "")
          << ToString(x.type());
    }
  }
  EXPECT_GE(2 * in_turn, std::ssize(seeds));
}

// Each gives `s` from `x`, and padding must change none of its bits.
constexpr const char* kPaddedWork[] = {  // NOLINT(*-avoid-c-arrays)
    "s = reduce_sum(x) axes=[1]", "s = reduce_logsumexp(x) axes=[1]", "s = softmax(x)",
    "m = gt(x, 0); s = reduce_mean(x, m) axes=[1]",
    "m = gt(x, 0); s = reduce_variance(x, m) axes=[1]"};

TEST(Variances, GetAnOrderOfTheirOwnBesideWhatMayBePadded) {
  for (const uint64_t seed : Seeds(20)) {
    Random random(seed);
    const DType dtype = random.OneOf({DType::kF32, DType::kF32, DType::kF64, DType::kF16});
    const std::string text =
        absl::StrCat("x = ", Name(dtype), "[n,c]; v = reduce_variance(x) axes=[1]; ",
                     kPaddedWork[seed % std::size(kPaddedWork)], "; return v s");
    SCOPED_TRACE(absl::StrCat("seed ", seed, ": ", text));
    const Graph graph = ParseGraph(text).value();
    CompileOptions options = RandomOptions(random);
    const auto program = CompileAndLoad(graph, options).value();
    options.adjust_schedules = KeepOnlyTheUsualVariant;
    const auto usual = CompileAndLoad(graph, options).value();
    for (const int64_t length : {1, 2, 3, 5, 8, 9, 16, 17, 33, 72, 73}) {
      const Tensor x = Tensor::Allocate(dtype, {random.Between(1, 200), length}).value();
      SCOPED_TRACE(ToString(x.type()));
      FillSmoothly(random, x);
      const std::vector<Tensor> found = RunFenced(program, {x}, {.threads = 2}).value();
      ASSERT_EQ(FindMismatch(References(graph, {x}).value().front(), found.front()), "");
      ASSERT_EQ(FindBitMismatch(RunFenced(usual, {x}).value().back(), found.back()), "");
    }
  }
}

TEST(Variances, OfShortRowsNeedNoStrandsBesideASum) {
  const Graph graph =
      ParseGraph(
          "x = f32[n,c]; v = reduce_variance(x) axes=[1]; s = reduce_sum(x) axes=[1]; "
          "return v s")
          .value();
  const std::string text =
      CompileToText(graph, {.as_declared = true}, CompileStage::kSchedule).value();
  // The sum's strands are an array in scratch.
  EXPECT_THAT(text, testing::ContainsRegex("] <- reduce_sum %[0-9]+\n"));
  EXPECT_THAT(text, testing::ContainsRegex("block[0-9]+ <- reduce_variance %[0-9]+\n"));
}

TEST(Variances, GatherShortRowsOnlyWhereThoseLieAlongMemory) {
  const auto has_short_variant = [](const std::string& text) {
    return absl::StrContains(
        CompileToText(ParseGraph(text).value(), {}, CompileStage::kSchedule).value(),
        "if -n + 25 > 0");
  };
  EXPECT_TRUE(has_short_variant(
      "t = f32[99,n]; i = i64[m]; g = gather(t, i); y = reduce_variance(g) axes=[1]"));
  EXPECT_FALSE(has_short_variant("x = f32[n,12]; y = reduce_variance(x) axes=[0]"));
}

}  // namespace
}  // namespace smelt
