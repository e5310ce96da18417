#include "ir/types/dim.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"

namespace smelt {
namespace {

constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();

Dim Parsed(const std::string& text) { return Dim::Parse(text).value(); }

TEST(DimTest, SimplifiesToACanonicalForm) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"(4*n)/4", "n"},
      {"(n*m)/m", "n"},
      {"(4*n+8)/4", "n + 2"},
      {"(n*12)/(n*3)", "4"},
      {"(n*m)/(2*m)", "n/2"},
      {"(n*n - 1)/(n + 1)", "n - 1"},
      {"(4*n + 3)/4", "n"},
      {"(6*n + 3)/4", "(n + 1)/2 + n"},
      {"n/2/3", "n/6"},
      {"n/m", "n/m"},
      {"-7/2", "-4"},
      {"7/-2", "-4"},
      {"0 - n/2", "-(n/2)"},
      {"(n + m)*(n - m) + m*m", "n*n"},
      {"min(n, n + 1)", "n"},
      {"max(n, 0)", "n"},
      {"min(8, n)", "min(n, 8)"},
      {"min(n, min(n, 8))", "min(n, 8)"},
      {"min(n/2, n)", "n/2"},
      {"min((n + 3)/4, n)", "(n + 3)/4"},
      {"max(n - min(n, 3), 0)", "-min(n, 3) + n"},
      {"max(max(n - 1, 0) - 1, 0)", "max(n - 2, 0)"},
      {"min(n, 9223372036854775807)", "min(n, 9223372036854775807)"},
      {"-9223372036854775808", "-9223372036854775808"},
      {" 2.0 * n // 2\t", "n"},
      {"min + größe", "größe + min"},
  };
  for (const auto& [text, simplified] : cases) {
    EXPECT_EQ(Parsed(text).ToString(), simplified) << text;
  }
}

TEST(DimTest, ParseNamesTheMistake) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "found the end"},
      {"n +", "found the end"},
      {"4n", "expected an operator, found \"n\""},
      {"(n", "expected \")\""},
      {"min(n)", "expected \",\""},
      {"mni(n, 1)", "did you mean \"min\""},
      {"n/(1 - 1)", "divides by zero"},
      {"2.5", "whole number"},
      {"9223372036854775808", "overflows"},
      {"4294967296*4294967296", "overflows"},
      {"n\x1b", "\\x1b"},
      {std::string(100000, '('), "nested"},
      {std::string(100000, '-'), "nested"},
  };
  for (const auto& [text, message] : cases) {
    const absl::Status status = Dim::Parse(text).status();
    EXPECT_TRUE(absl::StrContains(status.message(), message)) << status;
  }
}

TEST(DimTest, InvalidSpreadsAndIsNoConstant) {
  const Dim n = Dim::Symbol("n");
  Dim deep = n;
  Dim wide = 1;
  for (int i = 0; i < 100; ++i) deep = n / (deep + 1);
  for (int i = 0; i < 100; ++i) wide *= Dim::Symbol("s" + std::to_string(i)) + 1;
  for (const Dim& bad :
       {Dim(kLargest) + 1, n / 0, n * kLargest * 2, Dim(-kLargest - 1) / -1, deep, wide}) {
    // NOLINTNEXTLINE(misc-redundant-expression): the two must not cancel.
    for (const Dim& dim : {bad, bad * 0, bad - bad, bad / bad, Min(bad, 0), Max(n, bad)}) {
      EXPECT_FALSE(dim.valid());
      EXPECT_EQ(dim.constant(), std::nullopt);
      EXPECT_EQ(dim.Evaluate([](absl::string_view) { return 1; }), std::nullopt);
    }
  }
}

TEST(DimTest, AnInvalidDimKeepsItsCause) {
  const Dim n = Dim::Symbol("n");
  Dim deep = n;
  for (int i = 0; i < 100; ++i) deep = n / (deep + 1);
  for (const auto& [bad, cause] : {std::pair(n * kLargest * 2, "overflows 64 bits"),
                                   {n / 0, "divides by zero"},
                                   {deep, "is too long an expression"}}) {
    for (const Dim& dim : {bad, 4 * bad, n + bad, bad / n, Max(n, bad)})
      EXPECT_TRUE(absl::StartsWith(dim.fault(), cause)) << dim.fault();
  }
}

// Sums, minima, maxima and a few quotients of `base` and of numbers.
Dim RandomClamps(std::mt19937& random, int depth, const Dim& base) {
  const int number = static_cast<int>(random() % 31) - 15;
  if (depth == 0) return random() % 3 == 0 ? number : base * (1 + (random() % 3)) + number;
  const Dim a = RandomClamps(random, depth - 1, base);
  const Dim b = RandomClamps(random, static_cast<int>(random() % depth), base);
  return std::array{a + b,     a - b,     Min(a, b),
                    Max(a, b), a + b,     a - b,
                    Min(a, b), Max(a, b), a / (2 + (random() % 3))}[random() % 9];
}

TEST(DimTest, FlatteningKeepsEveryValue) {
  int shortened = 0;
  for (int seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    const Dim base = Parsed(std::array{"n", "n + m", "(n + 1)/2", "min(n, m) + n*m"}[seed % 4]);
    const Dim dividend = RandomClamps(random, 2 + (seed % 5), base);
    const int divisor = seed % 7 == 0 ? 3 : 1;
    const Dim dim = dividend / divisor;
    const Dim flat = Flattened(dividend, divisor);
    ASSERT_LE(flat.ToString().size(), dim.ToString().size());
    shortened += flat != dim ? 1 : 0;
    for (int n = 0; n < 150; ++n) {
      const auto lookup = [&](absl::string_view name) { return name == "n" ? n : seed % 3; };
      ASSERT_EQ(flat.Evaluate(lookup), dim.Evaluate(lookup)) << n << " in " << dim.ToString();
    }
  }
  EXPECT_GT(shortened, 500);
}

TEST(DimTest, KnowsItsSymbols) {
  EXPECT_EQ(Parsed("n").symbol(), "n");
  for (const char* text : {"3", "n + 1", "2*n", "n*m", "n/2"}) EXPECT_FALSE(Parsed(text).symbol());
  const Dim dim = Parsed("n*min(n, m)/k");
  EXPECT_EQ(dim.Symbols(), (std::vector<std::string>{"k", "m", "n"}));
  const auto only_k = [](absl::string_view name) {
    return name == "k" ? std::optional<int64_t>(1) : std::nullopt;
  };
  EXPECT_EQ(dim.Evaluate(only_k), std::nullopt);
  EXPECT_EQ(dim.Substitute(only_k), Parsed("n*min(m, n)"));
  EXPECT_EQ(dim.Evaluate([](absl::string_view) { return kLargest; }), std::nullopt);
}

// An expression, and its value by plain arithmetic: NaN after a division by zero.
struct Sample {
  Dim dim;
  double value;
};

Sample RandomSample(std::mt19937& random, int depth, int n, int m) {
  if (depth == 0 || random() % 5 == 0) {
    const int constant = static_cast<int>(random() % 13) - 4;
    if (random() % 2 == 0) return {constant, 1.0 * constant};
    return random() % 2 == 0 ? Sample{Dim::Symbol("n"), 1.0 * n}
                             : Sample{Dim::Symbol("m"), 1.0 * m};
  }
  const Sample a = RandomSample(random, depth - 1, n, m);
  const Sample b = RandomSample(random, depth - 1, n, m);
  if (std::isnan(a.value + b.value)) return {0, NAN};
  switch (random() % 6) {
    case 0:
      return {a.dim + b.dim, a.value + b.value};
    case 1:
      return {a.dim - b.dim, a.value - b.value};
    case 2:
      return {a.dim * b.dim, a.value * b.value};
    case 3:
      return {a.dim / b.dim, b.value == 0 ? NAN : std::floor(a.value / b.value)};
    case 4:
      return {Min(a.dim, b.dim), std::min(a.value, b.value)};
    default:
      return {Max(a.dim, b.dim), std::max(a.value, b.value)};
  }
}

TEST(DimTest, RandomExpressionsKeepTheirValueAndReadBack) {
  for (int seed = 0; seed < 10000; ++seed) {
    std::mt19937 random(seed);
    const int n = seed % 10;
    const int m = seed / 10 % 7;
    const Sample sample = RandomSample(random, 2 + (seed % 3), n, m);
    if (std::isnan(sample.value)) continue;
    const auto lookup = [&](absl::string_view name) { return name == "n" ? n : m; };
    const std::string text = sample.dim.ToString();
    ASSERT_EQ(sample.dim.Evaluate(lookup), sample.value) << seed << ": " << text;
    ASSERT_EQ(sample.dim.Substitute(lookup).constant(), sample.value) << seed << ": " << text;
    ASSERT_EQ(Parsed(text).ToString(), text) << seed;
    ASSERT_TRUE(sample.value >= 0 || !sample.dim.IsNonNegative()) << seed << ": " << text;
  }
}

}  // namespace
}  // namespace smelt
