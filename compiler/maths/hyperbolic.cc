#include "compiler/maths/hyperbolic.h"

#include <cmath>
#include <numbers>

#include "compiler/maths/exponential.h"
#include "compiler/maths/float_bits.h"

namespace smelt::maths {

namespace {

using loops::Value;

// From here on exp(-x) is lost beside exp(x). That is taken as e * exp(x - 1), since it overflows
// before its half does.
constexpr double kOneSided = 20;
constexpr double kHalfOfE = std::numbers::e / 2;

// log(x + sqrt(x^2 +- 1)), from its argument less 1. Where the 1 is lost beside x^2, that is
// log(2 x).
Value LogOfSumWithRoot(Value x, Value argument_less_one) {
  const Value is_far = x > 1 / std::sqrt(FormatOf(x.dtype()).epsilon());
  const Value logarithm = Log1p(Select(is_far, x - 1, argument_less_one));
  return Select(is_far, logarithm + std::numbers::ln2, logarithm);
}

}  // namespace

Value Sinh(Value x) {
  const Value a = Abs(x);
  const Value is_one_sided = a > kOneSided;
  const Value t = Expm1(Select(is_one_sided, a - 1, a));
  return FlipSign(Select(is_one_sided, MulAdd(t, kHalfOfE, kHalfOfE), (t + (t / (t + 1))) * 0.5),
                  SignBit(x));
}

Value Cosh(Value x) {
  const Value a = Abs(x);
  const Value is_one_sided = a > kOneSided;
  const Value power = PreciseExp(Select(is_one_sided, a - 1, a));
  return Select(is_one_sided, power * kHalfOfE, MulAdd(power, 0.5, 0.5 / power));
}

Value Asinh(Value x) {
  const Value a = Abs(x);
  return FlipSign(LogOfSumWithRoot(a, a + (a * a / (1 + Sqrt(MulAdd(a, a, 1))))), SignBit(x));
}

Value Acosh(Value x) {
  const Value t = x - 1;
  return Select(x < 1, kNan, LogOfSumWithRoot(x, t + Sqrt(MulAdd(t, t, t + t))));
}

Value Atanh(Value x) {
  const Value a = Abs(x);
  return FlipSign(Log1p((a + a) / (1 - a)) * 0.5, SignBit(x));
}

}  // namespace smelt::maths
