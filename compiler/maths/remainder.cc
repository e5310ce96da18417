#include "compiler/maths/remainder.h"

#include "compiler/loops/builder.h"
#include "compiler/maths/float_bits.h"
#include "compiler/maths/integer.h"

namespace smelt::maths {
namespace {

using loops::Value;
using loops::Values;

// An f64 that is not negative, as a whole number times a power of two.
struct Unpacked {
  Value significand;
  Value exponent;
};

Unpacked Unpack(Value x) {
  const int fraction_bits = FormatOf(DType::kF64).fraction_bits;
  const Value exponent = Max(Bits(x) >> fraction_bits, 1);
  return {Bits(x) - ((exponent - 1) << fraction_bits), exponent};
}

// Long division of the significands. It needs a finite x with x >= y > 0.
Value RemainderOfMagnitudes(Value x, Value y) {
  // What 64 bits have to spare above a significand.
  constexpr int kBitsPerStep = 11;
  const Unpacked dividend = Unpack(x);
  const Unpacked divisor = Unpack(y);
  const Value gap = dividend.exponent - divisor.exponent;
  Value widest = Slice(gap, 0, 1);
  for (int lane = 1; lane < gap.lanes(); ++lane) widest = Max(widest, Slice(gap, lane, 1));
  loops::Builder& builder = x.builder();
  const Values rest =
      builder.For(builder.Index(0), Convert(widest, DType::kI64), builder.Index(kBitsPerStep),
                  {dividend.significand % divisor.significand, gap},
                  [&](Value, const Values& carried) -> Values {
                    const Value bits = Min(carried[1], kBitsPerStep);
                    return {(carried[0] << bits) % divisor.significand, carried[1] - bits};
                  });
  return Convert(rest.front(), DType::kF64) * (y / Convert(divisor.significand, DType::kF64));
}

// With the same needs. A rounded quotient that is small enough to count in ones is right or one too
// large, and a fused multiply-add then gives the rest exactly.
Value RemainderByQuotient(Value x, Value y) {
  const auto by_long_division = [&] {
    return Values{Convert(RemainderOfMagnitudes(Convert(x, DType::kF64), Convert(y, DType::kF64)),
                          x.dtype())};
  };
  if (!x.builder().target().has_fma) return by_long_division().front();
  const Value quotient = Floor(x / y);
  const Value rest = MulAdd(-quotient, y, x);
  return x.builder()
      .IfRarely(AnyLane(quotient >= 1 / FormatOf(x.dtype()).epsilon()), by_long_division,
                {Select(rest < 0, rest + y, rest)})
      .front();
}

}  // namespace

Value Remainder(Value x, Value y) {
  if (!IsFloat(x.dtype())) return Select(Eq(y, 0), 0, x - (IntegerDiv(x, y) * y));
  const Value divides = IsFinite(x) & (Abs(x) >= Abs(y)) & (Abs(y) > 0);
  const auto operand = [&](Value value) { return Select(divides, Abs(value), 1); };
  const Value magnitude = RemainderByQuotient(operand(x), operand(y));
  return Select(divides, FlipSign(magnitude, SignBit(x)), Select(Abs(x) < Abs(y), x, kNan));
}

}  // namespace smelt::maths
