#include "compiler/maths/integer.h"

#include <algorithm>
#include <bit>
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

// The upper half of a product of two u64, from four products of their halves.
Value HighProduct(Value a, Value b) {
  constexpr uint64_t kLow = 0xffffffff;
  const Value middle = ((a >> 32) * (b & kLow)) + (((a & kLow) * (b & kLow)) >> 32);
  const Value carry = ((a & kLow) * (b >> 32)) + (middle & kLow);
  return ((a >> 32) * (b >> 32)) + (middle >> 32) + (carry >> 32);
}

// For 64-bit lanes. The divisor's reciprocal gives the quotient or one less.
Value QuotientByReciprocal(Value a, Value b, Value reciprocal) {
  const Value x = Bitcast(IntegerAbs(a), DType::kU64);
  const Value y = Bitcast(IntegerAbs(b), DType::kU64);
  const Value estimate = HighProduct(x, reciprocal);
  const Value quotient =
      Bitcast(Select(x - (estimate * y) >= y, estimate + 1, estimate), a.dtype());
  return IsSigned(a.dtype()) ? Select((a ^ b) < 0, -quotient, quotient) : quotient;
}

// Adding this float to a small integer leaves that in the low bits. Few CPUs convert 64-bit lanes.
constexpr double kShift = 0x1.8p52;
constexpr int kSmallBits = 50;

Value IsLarge(Value x) {
  const Value offset = IsSigned(x.dtype()) ? x + (int64_t{1} << (kSmallBits - 1)) : x;
  return Ne(offset & -(int64_t{1} << kSmallBits), 0);
}

Value SmallToFloat(Value x) {
  return Bitcast(x + std::bit_cast<int64_t>(kShift), DType::kF64) - kShift;
}

// For 64-bit lanes on a CPU, which divides them one by one. Most are small enough for floats.
Value WideQuotient(Value a, Value b) {
  const bool is_shared = b.lanes() == 1;
  const auto small = [&]() -> Values {
    const Value exact = SmallToFloat(a) / (is_shared ? Convert(b, DType::kF64) : SmallToFloat(b));
    const Value whole = FlipSign(Floor(Abs(exact)), SignBit(exact));
    return {Bitcast(whole + kShift, a.dtype()) - std::bit_cast<int64_t>(kShift)};
  };
  if (!is_shared)
    return a.builder()
        .If(
            AnyLane(IsLarge(a) | IsLarge(b)), [&] { return Values{a / b}; }, small)
        .front();
  // Outside the branch, it can leave the loop.
  const Value reciprocal = ~uint64_t{0} / Bitcast(IntegerAbs(b), DType::kU64);
  const auto large = [&] { return Values{QuotientByReciprocal(a, b, reciprocal)}; };
  return a.builder().If(AnyLane(IsLarge(a)), large, small).front();
}

// For operands whose quotient is defined.
Value Quotient(Value a, Value b, bool constant_divisor) {
  const int bytes = ByteSize(a.dtype());
  const bool is_shared = b.lanes() < a.lanes();
  if (constant_divisor) return a / b;
  if (bytes == 8)
    return std::max(a.lanes(), b.lanes()) > 1 && a.builder().target().device == Device::kCpu
               ? WideQuotient(a, b)
               : a / b;
  // Vectors divide only as floats. With bits to spare, no quotient rounds up to a whole number.
  const DType wide = bytes == 4 ? DType::kF64 : DType::kF32;
  const Value x = Convert(a, wide);
  if (!is_shared) return Convert(x / Convert(b, wide), a.dtype());
  // A reciprocal a few last places too large keeps whole quotients from falling short.
  return Convert(x * ((bytes == 4 ? 1 + 0x1p-48 : 1 + 0x1p-20) / Convert(b, wide)), a.dtype());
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

Value AsUnsigned(Value x) {
  return Bitcast(x, *FindDType(DTypeKind::kUnsigned, ByteSize(x.dtype())));
}

int LastBit(Value x) { return (8 * ByteSize(x.dtype())) - 1; }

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

Value ShiftLeft(Value x, Value count) {
  return Select(AsUnsigned(count) > LastBit(x), 0, x << (count & LastBit(x)));
}

Value ShiftRight(Value x, Value count) {
  const Value is_far = AsUnsigned(count) > LastBit(x);
  const Value shifted = x >> Select(is_far, LastBit(x), count);
  return IsSigned(x.dtype()) ? shifted : Select(is_far, 0, shifted);
}

// Adds up neighbouring fields of 1, 2 and 4 bits, and then the bytes.
Value Popcount(Value x) {
  constexpr int64_t kEachByte = 0x0101010101010101;
  Value sums = AsUnsigned(x);
  sums = sums - ((sums >> 1) & (0x55 * kEachByte));
  sums = (sums & (0x33 * kEachByte)) + ((sums >> 2) & (0x33 * kEachByte));
  sums = (sums + (sums >> 4)) & (0x0f * kEachByte);
  for (int shift = 8; shift <= LastBit(x); shift *= 2) sums = sums + (sums >> shift);
  return Bitcast(sums & 0x7f, x.dtype());
}

}  // namespace smelt::maths
