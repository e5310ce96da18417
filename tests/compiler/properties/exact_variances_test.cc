// Variances of integers of up to 16 bits, whose sums are exact.

#include <gtest/gtest.h>

#include <cstdint>
#include <ostream>
#include <string>
#include <utility>

#include "absl/strings/substitute.h"
#include "ir/tolerance/reference.h"
#include "tests/compiler/hunt/compiled_graph.h"
#include "tests/support/graph_text.h"
#include "tests/support/random.h"

namespace smelt {
namespace {

struct SmallInteger {
  DType dtype;
  int64_t lowest;
  int64_t highest;

  friend void PrintTo(const SmallInteger& own, std::ostream* out) { *out << Name(own.dtype); }
};

class ExactVariances : public testing::TestWithParam<SmallInteger> {};

// The sum of the squares of 16-bit elements is then beyond 2^53, or nearly so.
TEST_P(ExactVariances, FindOneOddElementAmongMillionsOfTheLargest) {
  const auto [dtype, lowest, highest] = GetParam();
  constexpr int64_t kCount = 3'000'017;
  const Tensor x = Tensor::Allocate(dtype, {kCount}).value();
  const Graph graph =
      ParseGraph(absl::Substitute("x = $0[n]; y = reduce_variance(x) ddof=1", Name(dtype))).value();
  for (const std::string cpu : {"", "x86-64-v2"}) {
    const auto program = CompileAndLoad(graph, {.cpu = cpu, .as_declared = true}).value();
    for (const auto& [usual, odd] :
         {std::pair(highest, highest - 1), {lowest, lowest + 1}, {highest, lowest}}) {
      for (int64_t i = 0; i < kCount; ++i) x.Set(i, i == 12345 ? odd : usual);
      EXPECT_DOUBLE_EQ(ToDouble(RunFenced(program, {x}, {.threads = 2}).value().front().Get(0)),
                       static_cast<double>((usual - odd) * (usual - odd)) / kCount)
          << usual << " and " << odd << " on " << cpu;
    }
  }
}

TEST_P(ExactVariances, AreRightInEachKindOfKernel) {
  const auto [dtype, lowest, highest] = GetParam();
  Random random(1);
  for (const char* text : {
           "x = $0[n,3]; y = reduce_variance(x) axes=[0]",
           "x = $0[n,70]; y = reduce_variance(x) axes=[1] ddof=1.5",
           "x = $0[70,n]; m = ne(x, $1); y = reduce_variance(x, m) axes=[1] ddof=1",
           "x = $0[n,17]; y = reduce_variance(x) axes=[0]; r = reduce_max(x) axes=[1]; return y r",
           "x = $0[150,n]; w = window(x) axes=[0] sizes=[70]; y = reduce_variance(w) axes=[2]",
           "x = $0[n,150]; w = window(x) sizes=[70]; y = reduce_variance(w) axes=[2]",
       }) {
    const Graph graph = ParseGraph(absl::Substitute(text, Name(dtype), highest)).value();
    const auto program = CompileAndLoad(graph, {.checked = true, .as_declared = true}).value();
    for (const int64_t size : {0, 1, 2, 37, 130}) {
      SymbolValues symbols;
      symbols.Set("n", size);
      const Tensor x =
          Tensor::Allocate(dtype, symbols.Evaluate(graph[0].type.shape).value()).value();
      for (const int64_t least : {lowest, highest - 1}) {
        for (int64_t i = 0; i < x.size(); ++i) x.Set(i, int64_t{random.Between(least, highest)});
        EXPECT_EQ(FindMismatch(References(graph, {x}).value().front(),
                               RunFenced(program, {x}, {.threads = 2}).value().front()),
                  "")
            << text << " at " << size;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(DTypes, ExactVariances,
                         testing::Values(SmallInteger{DType::kU8, 0, UINT8_MAX},
                                         SmallInteger{DType::kI8, INT8_MIN, INT8_MAX},
                                         SmallInteger{DType::kU16, 0, UINT16_MAX},
                                         SmallInteger{DType::kI16, INT16_MIN, INT16_MAX}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace smelt
