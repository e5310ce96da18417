#include "compiler/maths/complex.h"

#include <cmath>
#include <numbers>

#include "compiler/maths/exponential.h"
#include "compiler/maths/float_bits.h"
#include "compiler/maths/trigonometry.h"

namespace smelt::maths {
namespace {

using loops::Value;

// A power of two and its inverse.
struct Scaling {
  Value factor;
  Value inverse;
};

// Shrinks z by 2^-shift if its larger part is above 2^limit, and grows it if that is below
// 2^-limit.
Scaling TowardsOne(const Complex& z, int limit, int shift) {
  const Value larger = Max(Abs(z.re), Abs(z.im));
  const Value huge = larger > std::ldexp(1.0, limit);
  const Value tiny = larger < std::ldexp(1.0, -limit);
  const Value one = loops::Operand(1).Beside(larger);
  const double up = std::ldexp(1.0, shift);
  return {.factor = Select(huge, 1 / up, Select(tiny, up, one)),
          .inverse = Select(huge, up, Select(tiny, 1 / up, one))};
}

Complex operator*(const Complex& z, Value factor) { return {z.re * factor, z.im * factor}; }

// Smith's method: dividing through by the divisor's larger part avoids its square.
Complex DivideByRatio(const Complex& a, const Complex& b) {
  const Value swap = Abs(b.re) < Abs(b.im);
  // Both are multiplied by -i where the imaginary part is the larger.
  const auto turned = [&](const Complex& z) {
    return Complex{Select(swap, z.im, z.re), Select(swap, -z.re, z.im)};
  };
  const Complex n = turned(a);
  const Complex d = turned(b);
  const Value zero = Eq(d.re, 0) & Eq(d.im, 0);
  const Value ratio = Select(zero, 0, d.im / d.re);
  const Value divisor = MulAdd(d.im, ratio, d.re);
  return {MulAdd(n.im, ratio, n.re) / divisor, MulAdd(-n.re, ratio, n.im) / divisor};
}

}  // namespace

Complex ComplexMul(const Complex& a, const Complex& b) {
  // Unfused, so that z * conj(z) is real.
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

Complex ComplexDiv(const Complex& a, const Complex& b) {
  // Near the ends of the range even Smith's sums overflow, or lose their digits to denormals.
  const FloatFormat format = FormatOf(a.re.dtype());
  const int shift = format.fraction_bits + 1;
  const Scaling above = TowardsOne(a, format.bias - shift, shift);
  const Scaling below = TowardsOne(b, format.bias - shift, shift);
  return DivideByRatio(a * above.factor, b * below.factor) * (above.inverse * below.factor);
}

Value ComplexAbs(const Complex& z) {
  const int bias = FormatOf(z.re.dtype()).bias;
  const Scaling scale = TowardsOne(z, bias * 2 / 5, bias * 3 / 4);
  const Complex scaled = z * scale.factor;
  const Value length = Sqrt(MulAdd(scaled.re, scaled.re, scaled.im * scaled.im)) * scale.inverse;
  return Select(IsInf(z.re) | IsInf(z.im), kInfinity, length);
}

Complex ComplexExp(const Complex& z) {
  // Where exp(re) may overflow although a part of the result does not, it is applied in halves.
  const Value huge = z.re > FormatOf(z.re.dtype()).bias * std::numbers::ln2;
  const Value e = PreciseExp(Select(huge, z.re * 0.5, z.re));
  const SineAndCosine turn = SinCos(z.im);
  const Complex result = Complex{turn.cos, turn.sin} * e * Select(huge, e, 1);
  // As in C: the result is real if z is, and an infinite real part outweighs an unknown angle.
  const Value unknown_angle = IsInf(z.re) & ~IsFinite(z.im);
  const Value im = Select(unknown_angle & (z.re < 0), 0, result.im);
  return {Select(unknown_angle, e, result.re), Select(Eq(z.im, 0), z.im, im)};
}

}  // namespace smelt::maths
