// Short rows with lanes along them, whose folds several rows share.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <ostream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "runtime/code/cpu_features.h"
#include "tests/compiler/hunt/compiled_graph.h"
#include "tests/compiler/hunt/miscompile.h"
#include "tests/compiler/properties/expect_right.h"
#include "tests/support/graph_text.h"
#include "tests/support/smooth_example.h"

namespace smelt {
namespace {

struct JointFoldCase {
  const char* name;
  // "$" is the length of a row.
  const char* text;
  std::vector<int> lengths;

  Graph WithLength(int length) const {
    return ParseGraph(absl::StrReplaceAll(text, {{"$", absl::StrCat(length)}})).value();
  }
  friend void PrintTo(const JointFoldCase& own, std::ostream* out) { *out << own.name; }
};

class JointFolds : public testing::TestWithParam<JointFoldCase> {};

TEST_P(JointFolds, AreChosen) {
  for (const int length : GetParam().lengths) {
    EXPECT_THAT(
        CompileToText(GetParam().WithLength(length), {.cpu = "x86-64-v4"}, CompileStage::kSchedule)
            .value(),
        testing::HasSubstr("accumulate fold"));
  }
}

TEST_P(JointFolds, AreRightForAnyNumberOfRows) {
  const Graph graph = GetParam().WithLength(GetParam().lengths.front());
  for (const std::string cpu : {"", "x86-64-v2"}) {
    const auto program = CompileAndLoad(graph, {.cpu = cpu, .checked = true}).value();
    for (const int64_t rows : {0, 1, 5, 16, 17, 47}) {
      SCOPED_TRACE(absl::StrCat(rows, " rows on ", cpu));
      SymbolValues symbols;
      symbols.Set("n", rows);
      ExpectRight(graph, program, symbols);
    }
  }
}

// AVX2 folds more of each row alone, and fewer rows together.
TEST_P(JointFolds, GiveTheSameBitsWithAndWithoutAvx512) {
  if (!HostHasFeature("avx2")) GTEST_SKIP() << "It needs AVX2";
  for (const int length : GetParam().lengths) {
    const Example example = SmoothExample(GetParam().WithLength(length), /*n=*/45);
    for (const bool fixes_symbols : {false, true}) {
      EXPECT_EQ(FindMiscompile(
                    example,
                    {.cpu = "x86-64-v4", .fixes_symbols = fixes_symbols, .twin_cpu = "x86-64-v3"}),
                "")
          << "rows of " << length;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    Kinds, JointFolds,
    testing::Values(
        JointFoldCase{"Sums", "x = f32[n,$]; y = reduce_sum(x) axes=[1]", {50, 128}},
        JointFoldCase{"Variances",
                      "x = f32[n,$]; m = reduce_mean(x) axes=[1]; v = reduce_variance(x) axes=[1]; "
                      "return m v",
                      {257, 512}},
        JointFoldCase{"VariancesOfF64", "x = f64[n,$]; y = reduce_variance(x) axes=[1]", {161}},
        JointFoldCase{"LogSumExps", "x = f32[n,$]; y = reduce_logsumexp(x) axes=[1]", {500}},
        JointFoldCase{"Bytes", "x = u8[n,$]; y = reduce_min(x) axes=[1]", {100, 256}},
        // Quotients of small whole numbers include NaN, both infinities, both zeros and ties.
        JointFoldCase{"ArgExtremes",
                      "a = f32[n,$]; b = f32[n,$]; c = round(a); d = round(b); q = div(c, d); "
                      "y = argmax(q) axis=1; u = argmin(c) axis=1 last=true; return y u",
                      {200}},
        JointFoldCase{"BesideStores",
                      "x = f32[3,n,$]; w = f32[n]; e = abs(x); m = reduce_max(e) axes=[2]; "
                      "y = mul(m, w); return y e",
                      {100}}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace smelt
