#include "compiler/maths/exponential.h"

#include <cstdint>
#include <numbers>

#include "compiler/loops/builder.h"
#include "compiler/maths/coefficients.h"
#include "compiler/maths/float_bits.h"
#include "compiler/maths/polynomial.h"

namespace smelt::maths {
namespace {

using loops::Value;
using std::numbers::ln2;
using std::numbers::log2e;

// x = n ln 2 + head + tail. The head is exact, and with the tail at most ln(2) / 2 in magnitude.
struct Reduction {
  Whole n;
  Value head;

  double tail_per_n() const { return -kLn2.For(head)[1]; }
  Value rest() const { return MulAdd(n.value, tail_per_n(), head); }
};

Reduction Reduce(Value x, int offset) {
  const Whole n = NearestWhole(x, log2e, offset);
  return {n, MulAdd(n.value, -kLn2.For(x)[0], x)};
}

Value ExpNearZero(Value r) { return MulAdd(Polynomial(r, kExp), r, 1); }

Value PreciseExpNearZero(Value r) { return MulAdd(MulAdd(Polynomial(r, kExpm1), r, 1), r, 1); }

Value Expm1NearZero(Value r) { return MulAdd(Polynomial(r, kExpm1), r * r, r); }

// Just enough to overflow.
double LargestArgument(const FloatFormat& format) { return (format.bias + 1.25) * ln2; }

// 2^-Depth is a quarter of the smallest denormal, so it and all below it round to zero.
int Depth(const FloatFormat& format) { return format.bias + format.fraction_bits + 1; }

// Zeroing first takes the place of a clamp, and keeps the scaling from underflowing. It starts at
// the same n as on a CPU that cannot scale, so both give the same bits.
Value ScaleOrZero(Value fraction, const Reduction& reduction, int depth) {
  return Scale(Select(reduction.n.value <= -depth, 0, fraction), reduction.n.value);
}

// exp(x) over its whole range, given the exponential of what Reduce leaves.
Value ScaledExp(Value x, absl::FunctionRef<Value(const Reduction&)> exp_of_rest,
                bool may_be_positive = true) {
  const FloatFormat format = FormatOf(x.dtype());
  const int depth = Depth(format);
  const Value capped = may_be_positive ? Min(LargestArgument(format), x) : x;
  if (x.builder().target().has_scale) {
    const Reduction reduction = Reduce(capped, depth);
    return ScaleOrZero(exp_of_rest(reduction), reduction, depth);
  }
  const Reduction reduction = Reduce(Max(-depth * ln2, capped), depth);
  // 2^n may be no float, so it is two factors. At the lowest n the first is exactly zero, and
  // nothing underflows.
  const auto exponent = [&](int biased) {
    return static_cast<uint64_t>(biased) << format.fraction_bits;
  };
  const Value total = reduction.n.bits << format.fraction_bits;
  const Value first = may_be_positive ? Min(total, exponent(format.bias + format.bias / 2)) : total;
  const Value second = total - first + exponent(2 * format.bias - depth);
  return exp_of_rest(reduction) * FromBits(first) * FromBits(second);
}

// x = 2^exponent * (1 + f), where 1 + f is from sqrt(1/2) to sqrt(2).
struct LogArgument {
  Value exponent;
  Value f;
};

LogArgument SplitNormal(Value x) {
  const FloatFormat format = FormatOf(x.dtype());
  const uint64_t lowest = BitsOf(std::numbers::sqrt2 / 2, x);
  const Value moved = Bits(x) + (BitsOf(1, x) - lowest);
  // Only AVX-512 converts from 64-bit integers, so the exponent becomes a float's fraction instead.
  const double shifter = 1 / format.epsilon();
  const Value shifted = FromBits((moved >> format.fraction_bits) | BitsOf(shifter, x));
  return {.exponent = shifted - (shifter + format.bias),
          .f = FromBits((moved & format.fraction_mask()) + lowest) - 1};
}

// Where log(x) is not finite, the exponent is log(x) and f is finite.
LogArgument SplitForLog(Value x) {
  const FloatFormat format = FormatOf(x.dtype());
  const uint64_t smallest = BitsOf(format.smallest_normal(), x);
  const Value unusual = Bits(x) - smallest >= BitsOf(kInfinity, x) - smallest;
  const LogArgument usual = SplitNormal(x);
  const loops::Values parts = x.builder().IfRarely(
      AnyLane(unusual),
      [&]() -> loops::Values {
        const LogArgument scaled = SplitNormal(x * (1 / format.epsilon()));
        Value exponent = Select(x < kInfinity, scaled.exponent - format.fraction_bits, x);
        exponent = Select(x < 0, kNan, Select(Eq(x, 0), -kInfinity, exponent));
        return {Select(unusual, exponent, usual.exponent), Select(unusual, scaled.f, usual.f)};
      },
      {usual.exponent, usual.f});
  return {.exponent = parts[0], .f = parts[1]};
}

// With s = f / (2 + f), log1p(f) = 2 atanh(s), and 2 s = f - s f. Returns f - log1p(f).
Value Log1pShortfall(Value f, absl::Span<const double> atanh) {
  const Value s = f / (f + 2);
  const Value z = s * s;
  return s * MulAdd(-z, Polynomial(z, atanh), f);
}

// For f as Split leaves it. In f64 a division is cheaper than the 13 terms that it saves.
Value Log1pNearZero(Value f) {
  if (f.dtype() == DType::kF64) return f - Log1pShortfall(f, kAtanhF64);
  return MulAdd(Polynomial(f, kLog1pF32), f * f, f);
}

// 2 atanh(s), for s = f / (2 + f). Its first two terms carry their rounding errors.
DoubleWord PreciseLog1pNearZero(Value f) {
  const DoubleWord divisor = ExactSum(loops::Operand(2).Beside(f), f);
  const Value inverse = 1 / divisor.high;
  const Value s = f * inverse;
  const DoubleWord back = ExactProduct(s, divisor.high);
  const Value s_error = MulAdd(-s, divisor.low, f - back.high - back.low) * inverse;

  const DoubleWord square = ExactProduct(s, s);
  const Value z = square.high;
  const DoubleWord cube = ExactProduct(z, s);
  const absl::Span<const double> two_thirds = kTwoThirds.For(f);
  const DoubleWord cubic = ExactProduct(cube.high, two_thirds[0]);
  const DoubleWord sum = ExactSum(s + s, cubic.high);

  Value low = MulAdd(MulAdd(square.low, s, cube.low), two_thirds[0], cubic.low + sum.low);
  low = MulAdd(s_error, Polynomial(z, {2, 2, 2}), low);  // The derivative is 2 / (1 - z).
  return {sum.high, MulAdd(cube.high, MulAdd(Polynomial(z, kAtanhTail), z, two_thirds[1]), low)};
}

}  // namespace

Value Exp(Value x) {
  return ScaledExp(x, [](const Reduction& reduction) { return ExpNearZero(reduction.rest()); });
}

Value PreciseExp(Value x) {
  return ScaledExp(x,
                   [](const Reduction& reduction) { return PreciseExpNearZero(reduction.rest()); });
}

Value PreciseExp(const DoubleWord& x) {
  const Value low = Select(Abs(x.high) < Depth(FormatOf(x.high.dtype())), x.low, 0);
  return ScaledExp(x.high, [&](const Reduction& reduction) {
    const Value tail = MulAdd(reduction.n.value, reduction.tail_per_n(), low);
    const Value r = reduction.head + tail;
    return reduction.head + MulAdd(Polynomial(r, kExpm1), r * r, tail) + 1;
  });
}

Value ExpWithoutOverflow(Value x) {
  return ScaledExp(
      x, [](const Reduction& reduction) { return ExpNearZero(reduction.rest()); },
      /*may_be_positive=*/false);
}

Value ExpOfNonPositive(Value x) {
  const int bias = FormatOf(x.dtype()).bias;
  if (x.builder().target().has_scale) {
    const Reduction reduction = Reduce(x, bias);
    return ScaleOrZero(ExpNearZero(reduction.rest()), reduction, bias);
  }
  const Reduction reduction = Reduce(Max(-bias * ln2, x), bias);
  return ExpNearZero(reduction.rest()) * FromExponent(reduction.n.bits);
}

Value Expm1(Value x) {
  const FloatFormat format = FormatOf(x.dtype());
  const Value clamped = Clamp(x, -(format.fraction_bits + 4) * ln2, LargestArgument(format));
  // Half the result comes first, since 2^n may overflow where the result does not.
  const Reduction reduction = Reduce(clamped, format.bias - 1);
  const Value scale = FromExponent(reduction.n.bits);
  const Value half = MulAdd(Expm1NearZero(reduction.rest()), scale, scale - 0.5);
  return Select(Abs(x) < format.epsilon() / 4, x, half + half);
}

Value Expm1OfModerate(Value x) {
  const Whole n = NearestWhole(x, log2e, FormatOf(x.dtype()).bias);
  const Value scale = FromExponent(n.bits);
  return MulAdd(Expm1NearZero(MulAdd(n.value, -ln2, x)), scale, scale - 1);
}

PowerOfTwo ExpInFactors(Value x, int offset) {
  const Reduction reduction = Reduce(x, FormatOf(x.dtype()).bias + offset);
  return {.fraction = PreciseExpNearZero(reduction.rest()),
          .scale = FromExponent(reduction.n.bits)};
}

PowerOfTwo Exp2OfProduct(Value a, Value b, int offset) {
  const Whole n = NearestWhole(a, b, FormatOf(a.dtype()).bias + offset);
  const Value r = MulAdd(a, b, -n.value);
  return {.fraction = MulAdd(Polynomial(r, kExp2), r, 1), .scale = FromExponent(n.bits)};
}

Value Log(Value x) {
  const auto [exponent, f] = SplitForLog(x);
  return MulAdd(exponent, ln2, Log1pNearZero(f));
}

Value Log1p(Value x) {
  const Value sum = x + 1;
  const Value log = Log(sum);
  // To first order, what the rounding of the sum took from the logarithm.
  const Value lost = Select(IsFinite(log), (x - (sum - 1)) / sum, 0);
  return Select(Eq(sum, 1), x, log + lost);
}

Value Log1pOfFraction(Value x) {
  // The shortfall of a tiny x does not count, and would underflow.
  const Value f = Select(x < FormatOf(x.dtype()).epsilon() / 4, 0, x);
  return x - Log1pShortfall(f, kWideAtanh.For(x));
}

DoubleWord PreciseLog(Value x) {
  const auto [exponent, f] = SplitForLog(x);
  const DoubleWord fraction = PreciseLog1pNearZero(f);
  const absl::Span<const double> ln2_terms = kLn2.For(x);
  const DoubleWord sum = ExactSum(exponent * ln2_terms[0], fraction.high);
  const DoubleWord log = ExactSum(sum.high, MulAdd(exponent, ln2_terms[1], sum.low + fraction.low));
  return {Select(IsFinite(exponent), log.high, exponent), log.low};
}

Value Log2(Value x) {
  const auto [exponent, f] = SplitForLog(x);
  return MulAdd(Log1pNearZero(f), log2e, exponent);
}

Value Log10(Value x) {
  constexpr long double kFactor = std::numbers::log10e_v<long double>;
  const double high =
      x.dtype() == DType::kF32 ? static_cast<float>(kFactor) : static_cast<double>(kFactor);
  const DoubleWord log = PreciseLog(x);
  const DoubleWord product = ExactProduct(log.high, high);
  const Value low =
      MulAdd(log.low, high, MulAdd(log.high, static_cast<double>(kFactor - high), product.low));
  return Select(IsFinite(log.high), product.high + low, log.high);
}

}  // namespace smelt::maths
