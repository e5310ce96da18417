// Rows of a few elements, whose loads, stores and lanes take another form at almost every length.

#include <gtest/gtest.h>

#include <ostream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "runtime/code/cpu_features.h"
#include "tests/compiler/hunt/miscompile.h"
#include "tests/support/graph_text.h"
#include "tests/support/smooth_example.h"

namespace smelt {
namespace {

struct ShortRowCase {
  const char* name;
  // "$" is the length.
  const char* text;
  std::vector<int> lengths;

  friend void PrintTo(const ShortRowCase& own, std::ostream* out) { *out << own.name; }
};

class ShortRows : public testing::TestWithParam<ShortRowCase> {};

TEST_P(ShortRows, AreRightWithTheSameBitsWithAndWithoutAvx512) {
  if (!HostHasFeature("avx2")) GTEST_SKIP() << "It needs AVX2";
  constexpr int64_t kRows = 301;
  for (const int length : GetParam().lengths) {
    const std::string text = absl::StrReplaceAll(GetParam().text, {{"$", absl::StrCat(length)}});
    const Example example = SmoothExample(ParseGraph(text).value(), kRows);
    for (const Setting& setting :
         {Setting{.cpu = "x86-64-v4", .is_checked = true, .twin_cpu = "x86-64-v3"},
          Setting{.cpu = "x86-64-v3", .fixes_symbols = true},
          Setting{.cpu = "x86-64-v4", .fixes_symbols = true}})
      EXPECT_EQ(FindMiscompile(example, setting), "") << text << " on " << setting.cpu;
  }
}

INSTANTIATE_TEST_SUITE_P(
    Kinds, ShortRows,
    testing::Values(
        ShortRowCase{"Maths",
                     "x = f32[n,$]; m = reduce_max(x) axes=[1] keep_dims=true; d = sub(x, m); y = "
                     "tanh(d)",
                     {3, 7, 9, 13, 15, 29}},
        ShortRowCase{"Bytes", "x = u8[n,$]; y = reduce_max(x) axes=[1]", {3, 7, 13, 31}},
        // Quotients of small whole numbers include NaN, both infinities, both zeros and ties.
        ShortRowCase{
            "FoldedArgExtremes",
            "a = f32[n,$]; b = f32[n,$]; c = round(a); d = round(b); q = div(c, d); z = "
            "mul(c, 0); i = cast(c) dtype=i32; m = gt(a, 2); y = argmax(q) axis=1; u = "
            "argmin(c) axis=1 last=true; v = argmax(z) axis=1; w = argmin(i, m) axis=1; k = "
            "top_k(d) k=1; return y u v w k",
            {200, 333}},
        ShortRowCase{"FewColumns", "x = f32[n,4]; w = f32[4,$]; y = matmul(x, w)", {4, 5, 7, 13}},
        ShortRowCase{"Covariance", "x = f32[n,$]; t = transpose(x); y = matmul(t, x)", {4, 5, 7}},
        ShortRowCase{
            "AppendedColumn", "x = f32[n,$]; c = f32[n,1]; y = concat(x, c) axis=1", {2, 3, 4, 7}},
        ShortRowCase{"AppendedBytes", "x = u8[n,$]; c = u8[n,1]; y = concat(c, x) axis=1", {3, 6}},
        ShortRowCase{"Padded", "x = f64[n,$]; y = pad(x) axes=[1] before=[1] after=[2]", {2, 5}},
        ShortRowCase{"SmallProducts", "x = f32[n,$,$]; y = matmul(x, x)", {2, 3, 4}},
        ShortRowCase{"SmallTransposes", "x = f32[n,$,3]; y = transpose(x) perm=[0,2,1]", {2, 4, 6}},
        ShortRowCase{"ComplexTransposes",
                     "x = c64[n,$]; t = transpose(x); y = mul(t, t); z = transpose(y); s = "
                     "reduce_sum(x) axes=[1]; return y z s",
                     {3, 9, 31}},
        ShortRowCase{"RepeatedPixels", "x = u8[n,1,3]; y = broadcast_to(x) shape=[n,$,3]", {2, 3}},
        ShortRowCase{"PickedColumns",
                     "x = f32[n,$]; a = slice(x) axis=1 stop=1; b = slice(x) axis=1 start=-1; y = "
                     "add(a, b)",
                     {5, 9, 12, 13}},
        ShortRowCase{"PickedBytes", "x = u8[n,$]; y = slice(x) axis=1 start=-1", {5, 12}},
        ShortRowCase{"Sorted", "x = f32[n,$]; y = sort(x)", {2, 5, 16}},
        ShortRowCase{"SortedIndices", "x = f64[n,$]; y = argsort(x) descending=true", {3, 9}},
        ShortRowCase{"MedianOfBytes", "x = u8[n,$]; y = median(x) axes=[1]", {4, 9}},
        ShortRowCase{"Scanned", "x = f32[n,$]; y = scan_sum(x) axis=1", {2, 3, 7}},
        ShortRowCase{
            "ScannedBackwards", "x = f64[n,$]; y = scan_max(x) axis=1 reverse=true", {3, 6}},
        ShortRowCase{"Sampled",
                     "x = f32[n,$]; u = f32[n,1]; s = scan_sum(x) axis=1; t = gt(s, u); y = "
                     "argmax(t) axis=1",
                     {3, 8, 40}},
        ShortRowCase{
            "ScannedColumns",
            "x = f32[n,$]; s = scan_sum(x) axis=0; v = reduce_variance(s) axes=[0]; return s v",
            {2, 3, 4}},
        ShortRowCase{
            "ColumnsScannedBackwards", "x = i32[n,$]; y = scan_min(x) axis=0 reverse=true", {2, 3}},
        ShortRowCase{
            "GreatestTwo", "x = f32[n,$]; s = sort(x); y = slice(s) axis=1 start=-2", {3, 8, 17}}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace smelt
