#include "compiler/maths/trigonometry.h"

#include "compiler/maths/angle.h"
#include "compiler/maths/coefficients.h"
#include "compiler/maths/float_bits.h"
#include "compiler/maths/polynomial.h"

namespace smelt::maths {
namespace {

using loops::Value;

// r + r^3 P(r^2)
Value OddSeries(Value r, const Coefficients& coefficients) {
  const Value z = r * r;
  return MulAdd(Polynomial(z, coefficients) * z, r, r);
}

Value IsOdd(Value quadrant) { return Ne(quadrant & 1, 0); }

// A sign bit that is set in quadrants 2 and 3.
Value LowerHalfSign(Value quadrant) {
  return (quadrant & 2) << (8 * ByteSize(quadrant.dtype()) - 2);
}

}  // namespace

SineAndCosine SinCos(Value x) {
  const auto [quadrant, r] = ReduceAngle(Abs(x));
  const Value z = r * r;
  const Value sin = OddSeries(r, kSin);
  const Value cos = MulAdd(Polynomial(z, kCos), z, 1);
  const Value odd = IsOdd(quadrant);
  return {.sin = FlipSign(Select(odd, cos, sin), LowerHalfSign(quadrant) ^ SignBit(x)),
          .cos = FlipSign(Select(odd, sin, cos), LowerHalfSign(quadrant + 1))};
}

Value Tan(Value x) {
  const auto [quadrant, r] = ReduceAngle(Abs(x));
  const Value tan = OddSeries(r, kTan);
  return FlipSign(Select(IsOdd(quadrant), -1 / tan, tan), SignBit(x));
}

}  // namespace smelt::maths
