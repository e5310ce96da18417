#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <string>

#include "ir/tolerance/radii.h"
#include "ir/tolerance/reference.h"
#include "tests/support/graph_text.h"
#include "tests/support/random_graph.h"

namespace smelt {
namespace {

bool Allows(const char* graph, const char* result) {
  return FindMismatch(References(ParseGraph(graph).value(), {}).value()[0], ParseTensor(result))
      .empty();
}

TEST(References, AllowWhatThePromisesAllowAndNoMore) {
  EXPECT_TRUE(Allows("y = exp(1)", "f32[]{2.7182826}"));
  EXPECT_FALSE(Allows("y = exp(1)", "f32[]{2.718284}"));
  EXPECT_FALSE(Allows("y = div(1, 3)", "f32[]{0.3333333}"));
  EXPECT_FALSE(Allows("y = reduce_sum(f32[3]{1,2,3})", "f32[]{6.0000005}"));
  EXPECT_TRUE(Allows("y = reduce_sum(f32[40000]{0.1})", "f32[]{4000.01}"));
  EXPECT_FALSE(Allows("y = reduce_sum(f32[40000]{0.1})", "f32[]{3999.9}"));
  EXPECT_FALSE(Allows("y = reduce_max(f32[2]{1,nan})", "f32[]{1}"));
}

TEST(References, AllowAFusedMultiplyAddOnlyInFullWidth) {
  EXPECT_TRUE(Allows("p = mul(4097, 4097); y = sub(p, 16785408)", "f32[]{1}"));
  EXPECT_FALSE(Allows("p = mul(f16[]{65}, 65); y = sub(p, 4224)", "f16[]{1}"));
}

TEST(References, LeaveOpenOnlyTheComparisonsThatARoundingCouldTip) {
  const char* const graph = "e = exp(f32[2]{1,2}); y = gt(e, 2.7182817)";
  EXPECT_TRUE(Allows(graph, "bool[2]{0,1}"));
  EXPECT_TRUE(Allows(graph, "bool[2]{1,1}"));
  EXPECT_FALSE(Allows(graph, "bool[2]{0,0}"));
}

TEST(References, OfRandomGraphsAreMostlyTight) {
  constexpr int kGraphs = 600;
  double tight_share = 0;
  for (int seed = 0; seed < kGraphs; ++seed) {
    const Example example = RandomExample(GraphFamily::kAny, seed);
    const auto references = References(example.graph, example.views()).value();
    for (const auto& [value, radius] : references) {
      const double slack = IsHalf(value.dtype) ? 0.05 : 1e-3;
      const int64_t count = std::min<int64_t>(value.size(), 100);
      double tight = 0;
      for (int64_t i = 0; i < count; ++i) {
        const double allowed = ToDouble(radius.Get(i));
        if (allowed == 0 || allowed < slack * (1 + Ball{value.Get(i)}.magnitude())) ++tight;
      }
      tight_share += (count == 0 ? 1 : tight / static_cast<double>(count)) /
                     static_cast<double>(references.size() * kGraphs);
    }
  }
  RecordProperty("tight_share", std::to_string(tight_share));
  EXPECT_GT(tight_share, 0.9);
}

TEST(RandomGraphs, CoverEveryDTypeRankAndLayoutAndLargeSizes) {
  std::set<DType> dtypes;
  std::set<int> ranks;
  std::set<Layout> layouts;
  int large = 0;
  for (int seed = 0; seed < 200; ++seed) {
    const Example example = RandomExample(GraphFamily::kAny, seed);
    for (const Tensor& input : example.inputs) dtypes.insert(input.dtype);
    ranks.insert(example.inputs[0].rank());
    layouts.insert(example.graph.inputs[0].layout);
    if (example.inputs[0].size() > 32768) ++large;
  }
  EXPECT_EQ(dtypes.size(), kDTypes.size());
  EXPECT_EQ(ranks, std::set({0, 1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(layouts.size(), 3);
  EXPECT_GE(large, 10);
}

}  // namespace
}  // namespace smelt
