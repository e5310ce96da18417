#include "compiler/maths/activations.h"

#include <cmath>
#include <numbers>

#include "compiler/maths/coefficients.h"
#include "compiler/maths/exponential.h"
#include "compiler/maths/float_bits.h"
#include "compiler/maths/polynomial.h"

namespace smelt::maths {
namespace {

using loops::Value;

// From here on tanh rounds to 1, even in f64.
constexpr double kTanhLimit = 20;
// 1 + 2^this rounds to 1, even in f64.
constexpr double kNegligibleExponent = -60;

// The ends of the intervals that kLogErfc and kLogNormalTail are fitted on.
double ErfLimit(Value x) { return x.dtype() == DType::kF32 ? 4 : 6; }
double NormalTailLimit(Value x) { return x.dtype() == DType::kF32 ? 6 : 9; }

// The least values of Gelu and GeluByTanh, which roundings could otherwise undercut.
constexpr double kGeluMinimum = -0.16997120747990366;
constexpr double kGeluByTanhMinimum = -0.17004075057125406;

// 1 + tanh(u) = 2 / (1 + exp(-2 u)), so GeluByTanh is x / (1 + 2^(kLinear x + kCubic x^3)).
constexpr double kLinear =
    -2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi * std::numbers::log2e;
constexpr double kCubic = 0.044715 * kLinear;

// The x at which kLinear x + kCubic x^3 = exponent, by Cardano's formula.
double GeluArgumentFor(double exponent) {
  const double p = kLinear / kCubic / 3;
  const double q = exponent / kCubic / 2;
  const double root = std::sqrt(q * q + p * p * p);
  return std::cbrt(q + root) + std::cbrt(q - root);
}

}  // namespace

Value Tanh(Value x) {
  const Value a = Min(kTanhLimit, Abs(x));
  const Value e = Expm1OfModerate(a + a);
  return FlipSign(e / (e + 2), SignBit(x));
}

Value Erf(Value x) {
  const Value a = Min(ErfLimit(x), Abs(x));
  const Value log_erfc = MulAdd(-a, Polynomial(a, kLogErfc), -a);
  return FlipSign(Abs(Expm1OfModerate(log_erfc)), SignBit(x));
}

Value Sigmoid(Value x) {
  // 1 / (1 + exp(-x)), shrunk above and below so that only a result of zero overflows the divisor.
  // At the lower bound the divisor is infinite, and nothing underflows.
  const FloatFormat format = FormatOf(x.dtype());
  const int shrink = format.fraction_bits + 3;
  const double lowest = -(format.bias + 1 + shrink) * std::numbers::ln2;
  const PowerOfTwo e = ExpInFactors(-Clamp(x, lowest, 2 * kTanhLimit), -shrink);
  const double one = std::ldexp(1.0, -shrink);
  return one / MulAdd(e.fraction, e.scale, one);
}

Value Softplus(Value x) { return Max(0, x) + Log1pOfFraction(PreciseExp(-Abs(x))); }

Value Gelu(Value x) {
  // gelu(x) = relu(x) - |x| P(X > |x|) for a standard normal X. Past the limit, that term is zero.
  const Value a = Select(Abs(x) < NormalTailLimit(x), Abs(x), 0);
  const PowerOfTwo tail = Exp2OfProduct(a, Polynomial(a, kLogNormalTail), -1);
  return Max(kGeluMinimum, MulAdd(-a, tail.fraction * tail.scale, Max(-0.0, x)));
}

Value GeluByTanh(Value x) {
  // At the lower bound the divisor is infinite and the result -0. At the upper one it is 1.
  const int bias = FormatOf(x.dtype()).bias;
  const Value dividend = Max(GeluArgumentFor(bias + 1), x);
  const Value a = Min(GeluArgumentFor(kNegligibleExponent), dividend);
  const PowerOfTwo e = Exp2OfProduct(a, MulAdd(a * a, kCubic, kLinear), 0);
  return Max(kGeluByTanhMinimum, dividend / MulAdd(e.fraction, e.scale, 1));
}

}  // namespace smelt::maths
