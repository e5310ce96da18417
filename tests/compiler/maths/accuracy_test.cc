// The worst error of each maths function, against long double.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <numbers>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "compiler/maths/elementwise.h"
#include "compiler/maths/exponential.h"
#include "compiler/maths/float_bits.h"
#include "gtest/gtest.h"
#include "tests/compiler/maths/harness.h"

namespace smelt {
namespace {

using maths::FormatOf;
using maths::kInfinity;
using Real = long double;

constexpr double kPromisedUlp = 4;
constexpr Real kPi = std::numbers::pi_v<Real>;

int SampleCount() {
  const char* count = std::getenv("SMELT_MATHS_SAMPLES");
  return count != nullptr ? std::stoi(count) : 4000;
}

class Sampler {
 public:
  explicit Sampler(DType dtype) : dtype_(dtype) {}

  double AnyBits() {
    if (dtype_ == DType::kF64) return std::bit_cast<double>(random_());
    return std::bit_cast<float>(static_cast<uint32_t>(random_()));
  }
  double Between(double low, double high) {
    return low + (high - low) * std::ldexp(static_cast<double>(random_()), -64);
  }
  // Of either sign, with as many in each binade.
  double BetweenPowers(int low, int high) {
    return std::exp2(Between(low, high)) * (random_() % 2 == 0 ? 1 : -1);
  }

 private:
  DType dtype_;
  std::mt19937_64 random_{1};
};

Column Arguments(DType dtype) {
  const maths::FloatFormat format = FormatOf(dtype);
  Column x = {dtype};
  for (const double special : SpecialValues(dtype)) x.Append(special);
  // The f32 and the f64 that are nearest to a multiple of pi/2.
  x.Append(std::ldexp(16367173.0, 72));
  x.Append(std::ldexp(6381956970095103.0, 797));
  // Around each place where an exponential changes its binade, overflows or underflows.
  for (int k = -2 * (format.bias + format.fraction_bits + 2); k <= 2 * format.bias + 4; ++k) {
    for (const int step : {-1, 0, 1})
      x.Append(k * std::numbers::ln2 / 2 * (1 + step * format.epsilon()));
  }
  Sampler sampler(dtype);
  // Around the minima of both forms of gelu.
  for (int i = 0; i < 500; ++i) x.Append(sampler.Between(-0.7526, -0.7516));
  for (int i = 0; i < SampleCount(); ++i) {
    x.Append(sampler.AnyBits());
    x.Append(sampler.BetweenPowers(-8, 4));
    x.Append(i % 2 == 0 ? sampler.BetweenPowers(-60, 24)
                        : sampler.Between(-1.1, 1.1) * format.bias * 0.7);
    // Each small multiple of pi/2, and large ones at random.
    x.Append(static_cast<double>(
        kPi / 2 * (i % 2 == 0 ? i / 2.0 : std::round(sampler.BetweenPowers(8, 22)))));
  }
  return x;
}

// Pairs whose powers cover the whole range.
std::vector<Column> PowArguments(DType dtype) {
  std::vector<Column> columns = {{dtype}, {dtype}};
  const auto add = [&](double x, double y) {
    columns[0].Append(x);
    columns[1].Append(y);
  };
  for (const double x : SpecialValues(dtype)) {
    for (const double y : SpecialValues(dtype)) add(x, y);
  }
  Sampler sampler(dtype);
  const maths::FloatFormat format = FormatOf(dtype);
  for (int i = 0; i < SampleCount(); ++i) {
    add(sampler.AnyBits(), sampler.AnyBits());
    add(sampler.BetweenPowers(-4, 4), std::round(sampler.Between(-40, 40)));
    for (const double x : {std::abs(sampler.AnyBits()), sampler.Between(0.5, 2),
                           1 + sampler.BetweenPowers(-format.fraction_bits, -2)}) {
      add(x,
          sampler.Between(-format.bias - format.fraction_bits - 2, format.bias + 2) / std::log2(x));
    }
  }
  return columns;
}

// Pairs of any size and of like size.
std::vector<Column> PointArguments(DType dtype) {
  std::vector<Column> columns = PowArguments(dtype);
  Sampler sampler(dtype);
  for (int i = 0; i < 2 * SampleCount(); ++i) {
    const double x = i % 2 == 0 ? sampler.AnyBits() : sampler.BetweenPowers(-4, 4);
    columns[0].Append(x);
    columns[1].Append(x * sampler.BetweenPowers(-3, 3));
  }
  return columns;
}

std::vector<Column> ArgumentsOf(const std::string& function, DType dtype) {
  if (function == "pow") return PowArguments(dtype);
  if (function == "atan2" || function == "hypot") return PointArguments(dtype);
  return {Arguments(dtype)};
}

Real Sigmoid(Real x) { return 1 / (1 + std::exp(-x)); }
Real Softplus(Real x) { return x > 0 ? x + std::log1p(std::exp(-x)) : std::log1p(std::exp(x)); }
Real Gelu(Real x) { return x == -kInfinity ? -0.0 : x * std::erfc(-x / std::sqrt(2.0L)) / 2; }
Real GeluByTanh(Real x) {
  return x == -kInfinity ? -0.0 : x * Sigmoid(std::sqrt(8 / kPi) * (x + 0.044715L * x * x * x));
}

struct Function {
  std::string name;
  std::function<Element(const Elements&)> emit;
  std::function<Real(Real x, Real y)> exact;
  // The function's range.
  double low = -kInfinity;
  double high = kInfinity;
};

Function OfOp(ElementOp op, Real (*exact)(Real), double low = -kInfinity, double high = kInfinity) {
  return {std::string(Name(op)), [op](const Elements& x) { return EmitElementOp(op, {}, x); },
          [exact](Real x, Real) { return exact(x); }, low, high};
}

// Both forms of gelu fall and then rise between -1 and 0.
double Minimum(Real (*gelu)(Real)) {
  Real low = -1;
  Real high = 0;
  while (high - low > 1e-12) {
    const Real third = (high - low) / 3;
    if (gelu(low + third) < gelu(high - third)) {
      high -= third;
    } else {
      low += third;
    }
  }
  return static_cast<double>(gelu(low));
}

Function OfGelu(const std::string& approximate, Real (*exact)(Real)) {
  const Attributes attributes = {{Attr::kApproximate, approximate}};
  return {"gelu_" + approximate,
          [=](const Elements& x) { return EmitElementOp(ElementOp::kGelu, attributes, x); },
          [exact](Real x, Real) { return exact(x); }, Minimum(exact)};
}

Function OfConstantPow(const std::string& name, double y) {
  const auto emit = [y](const Elements& x) {
    const Element exponent = ConstantElement(x[0].value().builder(), x[0].dtype, y);
    return EmitElementOp(ElementOp::kPow, {}, {x[0], exponent});
  };
  return {"pow_" + name, emit, [y](Real x, Real) { return powl(x, y); }};
}

std::vector<Function> Functions() {
  using enum ElementOp;
  return {
      OfOp(kSqrt, sqrtl),
      OfOp(kRsqrt, [](Real x) { return 1 / sqrtl(x); }),
      OfOp(kExp, expl, 0),
      OfOp(kExpm1, expm1l, -1),
      OfOp(kLog, logl),
      OfOp(kLog1p, log1pl),
      OfOp(kSin, sinl, -1, 1),
      OfOp(kCos, cosl, -1, 1),
      OfOp(kTan, tanl),
      OfOp(kTanh, tanhl, -1, 1),
      OfOp(kErf, erfl, -1, 1),
      OfOp(kSigmoid, Sigmoid, 0, 1),
      OfOp(kSoftplus, Softplus, 0),
      OfOp(kAsin, asinl),
      OfOp(kAcos, acosl, 0),
      OfOp(kAtan, atanl),
      OfOp(kSinh, sinhl),
      OfOp(kCosh, coshl, 1),
      OfOp(kAsinh, asinhl),
      OfOp(kAcosh, acoshl, 0),
      OfOp(kAtanh, atanhl),
      OfOp(kLog2, log2l),
      OfOp(kLog10, log10l),
      {"atan2", [](const Elements& x) { return EmitElementOp(kAtan2, {}, x); }, atan2l},
      {"hypot", [](const Elements& x) { return EmitElementOp(kHypot, {}, x); }, hypotl, 0},
      OfGelu("none", Gelu),
      OfGelu("tanh", GeluByTanh),
      {"pow", [](const Elements& x) { return EmitElementOp(kPow, {}, x); }, powl},
      OfConstantPow("0", 0),
      OfConstantPow("1", 1),
      OfConstantPow("2", 2),
      OfConstantPow("3", 3),
      OfConstantPow("4", 4),
      OfConstantPow("half", 0.5),
      OfConstantPow("minus_1", -1),
      OfConstantPow("minus_2", -2),
      OfConstantPow("minus_half", -0.5),
  };
}

std::vector<double> Numbers(const Column& column) {
  std::vector<double> numbers(column.size());
  for (int64_t i = 0; i < column.size(); ++i) numbers[i] = ToDouble(column[i]);
  return numbers;
}

// One function on the samples of one dtype.
class Measurement {
 public:
  Measurement(const Function& function, DType dtype)
      : function_(function),
        dtype_(dtype),
        inputs_(ArgumentsOf(function.name, dtype)),
        x_(Numbers(inputs_.front())),
        y_(Numbers(inputs_.back())) {
    for (size_t i = 0; i < x_.size(); ++i) exact_.push_back(function.exact(x_[i], y_[i]));
  }

  double WorstError(const Target& target) const {
    const std::vector<double> found = Run(target, VectorLanes(target));
    const std::vector<double> alone = Run(target, 1);
    const double low = ToDouble(Cast(function_.low, dtype_));
    double worst = 0;
    size_t where = 0;
    for (size_t i = 0; i < found.size(); ++i) {
      const bool in_range = std::isnan(found[i]) || (found[i] >= low && found[i] <= function_.high);
      const double error = in_range && Same(found[i], alone[i])
                               ? UlpError(found[i], exact_[i], dtype_, Allowance(x_[i]))
                               : kInfinity;
      if (error > worst) std::tie(worst, where) = std::pair(error, i);
    }
    EXPECT_LE(worst, kPromisedUlp) << absl::StrFormat(
        "%s on %s: (%.17g, %.17g) gives %.17g in a vector and %.17g alone; expected %.20Lg",
        Name(dtype_), target.cpu, x_[where], y_[where], found[where], alone[where], exact_[where]);
    return worst;
  }

 private:
  std::vector<double> Run(const Target& target, int lanes) const {
    return Numbers(Apply(target, lanes, inputs_,
                         [&](const Elements& x) { return Elements{function_.emit(x)}; })[0]);
  }

  Real Allowance(Real x) const {
    return function_.name.starts_with("gelu") ? FormatOf(dtype_).epsilon() * std::abs(x) : 0;
  }

  const Function& function_;
  DType dtype_;
  std::vector<Column> inputs_;
  std::vector<double> x_;
  std::vector<double> y_;
  std::vector<Real> exact_;
};

class AccuracyTest : public testing::TestWithParam<int> {};

TEST_P(AccuracyTest, IsWithinFourUlpInRangeAndTheSameInAnyLane) {
  const Function function = Functions()[GetParam()];
  for (const DType dtype : {DType::kF32, DType::kF64}) {
    const Measurement measurement(function, dtype);
    std::string line = absl::StrFormat("worst ulp: %-14s %s", function.name, Name(dtype));
    for (const Target& target : Targets()) {
      absl::StrAppendFormat(&line, "  %s %.2f", target.cpu, measurement.WorstError(target));
    }
    absl::PrintF("%s\n", line);
  }
}

INSTANTIATE_TEST_SUITE_P(Maths, AccuracyTest, testing::Range<int>(0, Functions().size()),
                         [](const auto& info) { return Functions()[info.param].name; });

TEST(LogarithmTest, IsExactAtPowersOfItsBase) {
  for (const auto& [op, base] :
       {std::pair(ElementOp::kLog2, 2.0), std::pair(ElementOp::kLog10, 10.0)}) {
    for (const DType dtype : {DType::kF32, DType::kF64}) {
      Column powers = {dtype};
      Column exponents = {dtype};
      for (int exponent = -30; exponent <= 30; ++exponent) {
        powers.Append(static_cast<double>(powl(base, exponent)));
        exponents.Append(int64_t{exponent});
      }
      for (const Target& target : Targets()) {
        const auto emit = [op = op](const Elements& x) {
          return Elements{EmitElementOp(op, {}, x)};
        };
        EXPECT_TRUE(Same(Apply(target, VectorLanes(target), {powers}, emit)[0], exponents))
            << Name(op) << " on " << target.cpu;
      }
    }
  }
}

// These alone have another formula for a CPU that scales by one instruction.
TEST(ExponentialTest, HasTheSameBitsOnEveryCpuWithFusedMultiplyAdd) {
  const auto emit = [](const Elements& in) {
    const loops::Value x = in[0].value();
    const DType dtype = in[0].dtype;
    return Elements{{dtype, {maths::Exp(x)}},
                    {dtype, {maths::PreciseExp(x)}},
                    {dtype, {maths::PreciseExp({x, x * (FormatOf(dtype).epsilon() / 4)})}},
                    {dtype, {maths::ExpWithoutOverflow(-Abs(x))}},
                    {dtype, {maths::ExpOfNonPositive(-Abs(x))}}};
  };
  for (const DType dtype : {DType::kF32, DType::kF64}) {
    const Column x = Arguments(dtype);
    const std::vector<Column> expected = Apply(Targets().front(), 1, {x}, emit);
    for (const Target& target : Targets()) {
      if (target.has_fma != Targets().front().has_fma) continue;
      const std::vector<Column> found = Apply(target, VectorLanes(target), {x}, emit);
      for (size_t i = 0; i < found.size(); ++i)
        EXPECT_TRUE(Same(found[i], expected[i])) << "function " << i << " on " << target.cpu;
    }
  }
}

// One user of a node may get the one, and another the other.
TEST(ExpWithoutOverflowTest, HasTheBitsOfExp) {
  for (const DType dtype : {DType::kF32, DType::kF64}) {
    Column x = {dtype};
    for (const double number : Numbers(Arguments(dtype))) x.Append(-std::abs(number));
    for (const Target& target : Targets()) {
      const auto found = Apply(target, VectorLanes(target), {x}, [&](const Elements& in) {
        return Elements{{dtype, {maths::Exp(in[0].value())}},
                        {dtype, {maths::ExpWithoutOverflow(in[0].value())}}};
      });
      for (int64_t i = 0; i < x.size(); ++i) {
        ASSERT_TRUE(Same(found[0][i], found[1][i]))
            << ToString(x[i], dtype) << " on " << target.cpu;
      }
    }
  }
}

TEST(ExpOfNonPositiveTest, IsExpDownToTheSmallestNormal) {
  for (const DType dtype : {DType::kF32, DType::kF64}) {
    Column x = {dtype};
    for (const double number : Numbers(Arguments(dtype))) x.Append(-std::abs(number));
    for (const Target& target : Targets()) {
      const Column found = Apply(target, VectorLanes(target), {x}, [&](const Elements& in) {
        return Elements{{dtype, {maths::ExpOfNonPositive(in[0].value())}}};
      })[0];
      for (int64_t i = 0; i < x.size(); ++i) {
        const Real exact = expl(ToDouble(x[i]));
        if (exact < FormatOf(dtype).smallest_normal() && Same(found[i], 0.0)) continue;
        ASSERT_LE(UlpError(ToDouble(found[i]), exact, dtype), exact == 1 ? 0 : kPromisedUlp)
            << ToString(x[i], dtype) << " on " << target.cpu;
      }
    }
  }
}

}  // namespace
}  // namespace smelt
