// The sizes at which a schedule changes only for speed, so that no wrong result would show it.

#include <gtest/gtest.h>

#include <ostream>
#include <string>

#include "absl/strings/match.h"
#include "tests/compiler/hunt/compiled_graph.h"
#include "tests/support/graph_text.h"

namespace smelt {
namespace {

struct ThresholdCase {
  const char* name;
  // It is in the schedule of the first graph, and not in that of the second.
  const char* words;
  const char* with;
  const char* without;

  friend void PrintTo(const ThresholdCase& own, std::ostream* out) { *out << own.name; }
};

class ScheduleThresholds : public testing::TestWithParam<ThresholdCase> {};

TEST_P(ScheduleThresholds, LieBetweenTwoGraphs) {
  for (const char* text : {GetParam().with, GetParam().without}) {
    const std::string schedule =
        CompileToText(ParseGraph(text).value(), {.cpu = "x86-64-v4"}, CompileStage::kSchedule)
            .value();
    EXPECT_EQ(absl::StrContains(schedule, GetParam().words), text == GetParam().with) << schedule;
  }
}

INSTANTIATE_TEST_SUITE_P(
    All, ScheduleThresholds,
    testing::Values(
        ThresholdCase{"ChunksOfFewColumns", "in chunk",
                      "x = f32[1500,300]; y = reduce_variance(x) axes=[0]",
                      "x = f32[400,300]; y = reduce_variance(x) axes=[0]"},
        ThresholdCase{"TilesOfShortRuns", "each tile",
                      "x = f32[64,40,1024]; y = reduce_max(x) axes=[0,2]",
                      "x = f32[64,40,2048]; y = reduce_max(x) axes=[0,2]"},
        // For a permuted view. The lanes of its joint folds do not spare the loads a gather.
        ThresholdCase{"StoredBlocksOfViews", "for a view, [128,192]; [365]; blocks stored",
                      "x = f32[128,192,365]; y = reduce_variance(x) axes=[2]",
                      "x = f32[128,192,365]; y = reduce_max(x) axes=[2]"},
        // A second transposed load tips the balance, however small it is.
        ThresholdCase{
            "TransposedStoreBesideARepeatedLoad", "transpose row0[",
            "x = f32[9,70,200]; m = f32[70,200]; d = sub(x, m); y = transpose(d) perm=[0,2,1]",
            "x = f32[9,70,200]; m = f32[200]; d = sub(x, m); y = transpose(d) perm=[0,2,1]"},
        // Each result has 20 MB.
        ThresholdCase{"UncachedStoresOfLargeKernels", "past the caches",
                      "x = f32[5000000]; y = neg(x)", "x = u8[5000000]; y = cast(x) dtype=f32"}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace smelt
