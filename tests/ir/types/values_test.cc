// Scalars, tensors, signatures and text.

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "ir/types/scalar.h"
#include "ir/types/signature.h"
#include "ir/types/tensor.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

using Complex = std::complex<double>;
using enum DType;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int64_t kLargestInteger = std::numeric_limits<int64_t>::max();
constexpr int64_t kTwoTo60 = int64_t{1} << 60;

TEST(ScalarTest, CastsRoundOnceSaturateAndWrap) {
  struct Case {
    Scalar value;
    DType dtype;
    Scalar expected;
  };
  const std::vector<Case> cases = {
      // Each of these four lies just above a tie, which a first rounding would land on.
      {1 + 0x1p-11 + 0x1p-40, kF16, 1 + 0x1p-10},
      {1 + 0x1p-8 + 0x1p-40, kBF16, 1 + 0x1p-7},
      {kTwoTo60 + (int64_t{1} << 36) + 1, kF32, 0x1p60 + 0x1p37},
      {-kTwoTo60 - (int64_t{1} << 52) - 1, kBF16, -0x1p60 - 0x1p53},
      {~uint64_t{0}, kF32, 0x1p64},
      {65519.99, kF16, 65504.0},
      {65520.0, kF16, kInfinity},
      {-1e300, kBF16, -kInfinity},
      {1e300, kF32, kInfinity},
      {-2.9, kI8, int64_t{-2}},
      {300.0, kI8, int64_t{127}},
      {-kInfinity, kI64, -kLargestInteger - 1},
      {0x1p63, kI64, kLargestInteger},
      {1e30, kU64, ~uint64_t{0}},
      {-1.0, kU8, uint64_t{0}},
      {std::nan(""), kI32, int64_t{0}},
      {int64_t{200}, kI8, int64_t{-56}},
      {int64_t{-1}, kU16, uint64_t{65535}},
      {int64_t{256}, kBool, int64_t{1}},
      {std::nan(""), kBool, int64_t{1}},
      {Complex(0, 1), kBool, int64_t{1}},
      {Complex(2.5, 1), kF32, 2.5},
      {Complex(0.1, -0.1), kC64, Complex(0.1F, -0.1F)},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(ToString(c.value, kC128) + " as " + std::string(Name(c.dtype)));
    EXPECT_TRUE(Cast(c.value, c.dtype) == c.expected);
    std::array<std::byte, 17> memory{};
    StoreScalar(c.value, c.dtype, &memory[1]);
    EXPECT_TRUE(LoadScalar(c.dtype, &memory[1]) == c.expected);
  }
}

double HalfValue(uint16_t bits, DType dtype) {
  return ToDouble(LoadScalar(dtype, reinterpret_cast<const std::byte*>(&bits)));
}

uint16_t HalfBits(double value, DType dtype) {
  uint16_t bits = 0;
  StoreScalar(value, dtype, reinterpret_cast<std::byte*>(&bits));
  return bits;
}

TEST(ScalarTest, EveryHalfReadsBackAndTiesGoToEven) {
  EXPECT_EQ(HalfValue(0x3C00, kF16), 1.0);
  EXPECT_EQ(HalfValue(0x0001, kF16), 0x1p-24);
  EXPECT_EQ(HalfValue(0xBFC0, kBF16), -1.5);
  EXPECT_EQ(HalfValue(0x0001, kBF16), 0x1p-133);
  for (const DType dtype : {kF16, kBF16}) {
    EXPECT_TRUE(std::isnan(HalfValue(HalfBits(std::nan(""), dtype), dtype)));
    for (uint16_t bits = 0; std::isfinite(HalfValue(bits + 1, dtype)); ++bits) {
      const double value = HalfValue(bits, dtype);
      ASSERT_EQ(HalfBits(-value, dtype), bits | 0x8000);
      ASSERT_EQ(HalfBits(std::stod(ToString(value, dtype)), dtype), bits);
      ASSERT_EQ(HalfBits((value + HalfValue(bits + 1, dtype)) / 2, dtype), bits + (bits % 2));
    }
  }
}

TEST(ScalarTest, Fits) {
  EXPECT_TRUE(Fits(255.0, kU8));
  EXPECT_TRUE(Fits(kLargestInteger, kI64));
  EXPECT_TRUE(Fits(-kLargestInteger - 1, kI64));
  EXPECT_TRUE(Fits(~uint64_t{0}, kU64));
  EXPECT_TRUE(Fits(1e300, kF16));
  EXPECT_FALSE(Fits(int64_t{256}, kU8));
  EXPECT_FALSE(Fits(int64_t{-1}, kU64));
  EXPECT_FALSE(Fits(uint64_t{1} << 63, kI64));
  EXPECT_FALSE(Fits(0.5, kI32));
  EXPECT_FALSE(Fits(std::nan(""), kI32));
  EXPECT_FALSE(Fits(int64_t{2}, kBool));
  EXPECT_FALSE(Fits(Complex(1, 1), kF64));
}

TEST(ScalarTest, PrintsTheShortestText) {
  EXPECT_EQ(ToString(0.1, kF16), "0.1");
  EXPECT_EQ(ToString(0.1, kF32), "0.1");
  EXPECT_EQ(ToString(0.1 + 0.2, kF64), "0.30000000000000004");
  EXPECT_EQ(ToString(-0.0, kF32), "-0");
  EXPECT_EQ(ToString(-kInfinity, kF32), "-inf");
  EXPECT_EQ(ToString(-std::nan(""), kF32), "nan");
  EXPECT_EQ(ToString(~uint64_t{0}, kU64), "18446744073709551615");
  EXPECT_EQ(ToString(int64_t{1}, kBool), "true");
  EXPECT_EQ(ToString(Complex(1, -2.5), kC64), "1-2.5j");
}

TEST(TensorTest, AllocatesAlignedZeros) {
  for (const int64_t rows : {3, 1 << 20}) {
    const Tensor tensor = Tensor::Allocate(kF32, {rows, 2}, Layout::kColumnMajor).value();
    EXPECT_EQ(tensor.strides, (Extents{4, 4 * rows}));
    EXPECT_EQ(reinterpret_cast<uintptr_t>(tensor.data) % kCacheLine, 0);
    EXPECT_EQ(ToDouble(tensor.Get(tensor.size() - 1)), 0);
    EXPECT_FALSE(tensor.HasLayout(Layout::kRowMajor));
  }
  EXPECT_EQ(Tensor::Allocate(kF32, {kTwoTo60, kTwoTo60, 0}).value().size(), 0);
  EXPECT_TRUE(absl::IsInvalidArgument(Tensor::Allocate(kF32, {kTwoTo60, 2}).status()));
  EXPECT_TRUE(absl::IsInvalidArgument(Tensor::Allocate(kF32, {-1}).status()));
  EXPECT_TRUE(absl::IsResourceExhausted(Tensor::Allocate(kU8, {kTwoTo60}).status()));
}

TEST(TensorTest, CopiesBetweenLayouts) {
  for (const DType dtype : {kU8, kI16, kF32, kF64, kC128}) {
    for (const Extents& shape : std::vector<Extents>{{}, {5}, {33, 70}, {3, 1, 34, 5}}) {
      Tensor from = Tensor::Allocate(dtype, shape).value();
      for (int64_t i = 0; i < from.size(); ++i) from.Set(i, i);
      if (!shape.empty()) {
        from.data += from.strides[0] * (shape[0] - 1);
        from.strides[0] *= -1;
      }
      for (const Tensor& source : {from, Tensor::Filled(dtype, shape, 7.0)}) {
        for (const Layout layout : {Layout::kRowMajor, Layout::kColumnMajor}) {
          const Tensor to = Tensor::WithLayout(source, layout).value();
          ASSERT_TRUE(to.HasLayout(layout));
          for (int64_t i = 0; i < to.size(); ++i) ASSERT_TRUE(to.Get(i) == source.Get(i));
        }
      }
    }
  }
}

TEST(TensorTest, TransposesWholeVectorsAndWhatIsLeft) {
  for (const DType dtype : {kU8, kI16, kF32, kF64, kC128}) {
    for (const Extents& shape : std::vector<Extents>{{16, 32}, {147, 135}, {5, 300}, {300, 5}}) {
      const Tensor from = Tensor::Allocate(dtype, shape).value();
      for (int64_t i = 0; i < from.size(); ++i) from.Set(i, i % 251);
      const Tensor to = Tensor::CopyOf(from, Layout::kColumnMajor).value();
      for (int64_t i = 0; i < to.size(); ++i) ASSERT_TRUE(to.Get(i) == from.Get(i));
    }
  }
}

TensorView View(const Extents& shape, DType dtype = kF32) {
  return {dtype, shape, DenseStrides(dtype, shape)};
}

TEST(SignatureTest, BindsSymbolsAndNamesWhatIsWrong) {
  const Dim n = Dim::Symbol("n");
  const Signature signature = {
      .source = "g.json",
      .inputs = {{"a", {kF32, {n, 3}}}, {"b", {kF32, {n}}, Layout::kStrided}},
      .guards = {{Guard::Kind::kAtMost, 1, n, "empty"},
                 {Guard::Kind::kEqual, n / 2 * 2, n, "odd"}}};
  SymbolValues symbols;
  for (const int64_t size : {4, 6}) {
    ASSERT_TRUE(symbols.Bind(signature, {View({size, 3}), {kF32, {size}, {-8}}}).ok());
    EXPECT_EQ(symbols.Evaluate(n * StrideSymbol(1, 0)).value(), -8 * size);
  }
  EXPECT_EQ(symbols.Evaluate(n + Dim::Symbol("k")).status().message(),
            "the size k + n is unknown, where k has no value, n = 6");

  const std::vector<std::pair<std::vector<TensorView>, std::string>> cases = {
      {{View({2, 3})}, "g.json: expected 2 inputs, found 1"},
      {{View({2, 3}, kF64), View({2})}, "input \"a\": expected f32[n,3], found f64[2,3]"},
      {{View({2, 4}), View({2})}, "input \"a\": expected f32[n,3], found f32[2,4]"},
      {{View({2}), View({2})}, "found f32[2]"},
      {{View({2, 3}), View({4})}, "\"n\" is 4 here but 2 in input \"a\""},
      {{View({-2, 3}), View({-2})}, "negative size"},
      {{View({2, 3}), {kF32, {2}, {}}}, "expected 1 strides, found 0"},
      {{View({2, 3}), {kF32, {2}, {kLargestInteger}}}, "beyond any memory"},
      {{View({0, 3}), View({0})}, "empty: found 1 against 0, where n = 0"},
      {{View({3, 3}), View({3})}, "odd: found 2 against 3, where n = 3"},
  };
  for (const auto& [inputs, message] : cases) {
    const absl::Status status = symbols.Bind(signature, inputs);
    EXPECT_TRUE(absl::StrContains(status.message(), message)) << status;
  }
}

TEST(TextTest, EscapesAllThatCanDriveATerminal) {
  EXPECT_EQ(Printable("größe 温度 😀"), "größe 温度 😀");
  EXPECT_EQ(Printable("a\n\x1b[2J\x7f"), R"(a\n\x1b[2J\x7f)");
  EXPECT_EQ(Printable("\xc2\x9b \x9b \xc0\x9b \xe6\xb8"), R"(\xc2\x9b \x9b \xc0\x9b \xe6\xb8)");
  EXPECT_EQ(Quoted("a\"\\\t"), R"("a\"\\\t")");
}

TEST(TextTest, SuggestsTheNearestWord) {
  const std::vector<absl::string_view> known = {"sub", "reduce_sum", "axes", "keep_dims"};
  EXPECT_EQ(Suggestion("KeepDims", known), "; did you mean \"keep_dims\"?");
  EXPECT_EQ(Suggestion("topk", {"iota"}), "; expected \"iota\"");
  EXPECT_EQ(Suggestion("axse", known), "; did you mean \"axes\"?");
  EXPECT_EQ(Suggestion("sum", known), "; did you mean \"reduce_sum\"?");
  EXPECT_EQ(Suggestion("sum", {}), "");
}

}  // namespace
}  // namespace smelt
