#include "compiler/maths/integer.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <variant>

#include "compiler/loops/builder.h"
#include "compiler/maths/float_bits.h"

namespace smelt::maths {
namespace {

using loops::Value;
using loops::Values;

// Exponents are seldom longer than this: from 2^6 on, every power of 2 or more wraps.
constexpr int kUsualExponentBits = 6;

// For operands whose quotient is defined.
Value Quotient(Value a, Value b, bool constant_divisor) {
  const int bytes = ByteSize(a.dtype());
  if (constant_divisor || bytes == 8) return a / b;
  // Vectors divide only as floats. With bits to spare, no quotient rounds up to a whole number.
  const DType wide = bytes == 4 ? DType::kF64 : DType::kF32;
  return Convert(Convert(a, wide) / Convert(b, wide), a.dtype());
}

Value PowOfConstant(Value x, uint64_t y) {
  Value power = loops::Operand(1).Beside(x);
  for (; y != 0; y >>= 1, x = x * x) {
    if (y & 1) power = power * x;
  }
  return power;
}

// Takes `bits` bits off the exponent in {power, base, exponent}.
Values SquareAndMultiply(const Values& state, int bits) {
  loops::Builder& builder = state[0].builder();
  return builder.For(builder.Index(0), builder.Index(bits), builder.Index(1), state,
                     [](Value, const Values& carried) -> Values {
                       const Value power = carried[0];
                       const Value base = carried[1];
                       const Value exponent = carried[2];
                       return {Select(Ne(exponent & 1, 0), power * base, power), base * base,
                               exponent >> 1};
                     });
}

// x^|y|
Value PowOfMagnitude(Value x, Value y) {
  if (const std::optional<Scalar> known = KnownNumber(y)) {
    const auto bits = std::get<uint64_t>(Cast(*known, DType::kU64));
    return PowOfConstant(x, ToDouble(*known) < 0 ? -bits : bits);
  }
  const int bytes = ByteSize(y.dtype());
  const Value one = Splat(loops::Operand(1).Beside(x), std::max(x.lanes(), y.lanes()));
  const Value exponent = Convert(IntegerAbs(y), *FindDType(DTypeKind::kUnsigned, bytes));
  const Values state = SquareAndMultiply({one, x, exponent}, kUsualExponentBits);
  return x.builder().IfRarely(
      AnyLane(Ne(state[2], 0)),
      [&]() -> Values { return {SquareAndMultiply(state, 8 * bytes - kUsualExponentBits)[0]}; },
      {state[0]})[0];
}

}  // namespace

Value IntegerDiv(Value a, Value b) {
  const bool constant = KnownNumber(b).has_value();
  const Value zero = Eq(b, 0);
  if (IsUnsigned(b.dtype())) return Select(zero, 0, Quotient(a, Select(zero, 1, b), constant));
  // Over -1 and over 0, the result is the product.
  const Value special = zero | Eq(b, -1);
  return Select(special, -a & b, Quotient(a, Select(special, 1, b), constant));
}

Value IntegerPow(Value x, Value y) {
  const Value power = PowOfMagnitude(x, y);
  if (IsUnsigned(y.dtype())) return power;
  return Select((y < 0) & Ne(power, 1) & Ne(power, -1), 0, power);
}

Value IntegerAbs(Value x) { return IsSigned(x.dtype()) ? Select(x < 0, -x, x) : x; }

}  // namespace smelt::maths
