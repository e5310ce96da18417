#include "compiler/maths/float_bits.h"

#include <bit>
#include <cstddef>

#include "compiler/loops/builder.h"

namespace smelt::maths {

using loops::Value;

FloatFormat FormatOf(DType dtype) {
  if (dtype == DType::kF16) return {.fraction_bits = 10, .bias = 15};
  if (dtype == DType::kBF16) return {.fraction_bits = 7, .bias = 127};
  if (dtype == DType::kF32) return {.fraction_bits = 23, .bias = 127};
  return {.fraction_bits = 52, .bias = 1023};
}

Value Bits(Value x) { return Bitcast(x, x.dtype() == DType::kF32 ? DType::kU32 : DType::kU64); }

Value FromBits(Value bits) {
  return Bitcast(bits, ByteSize(bits.dtype()) == 4 ? DType::kF32 : DType::kF64);
}

uint64_t BitsOf(double number, Value peer) {
  if (peer.dtype() == DType::kF64) return std::bit_cast<uint64_t>(number);
  return std::bit_cast<uint32_t>(static_cast<float>(number));
}

Value SignBit(Value x) { return Bits(x) & BitsOf(-0.0, x); }

Value FlipSign(Value x, Value sign_bit) { return FromBits(Bits(x) ^ sign_bit); }

Value IsInf(Value x) { return Eq(Abs(x), kInfinity); }

Value IsFinite(Value x) { return Abs(x) < kInfinity; }

Value Clamp(Value x, double low, double high) { return Min(high, Max(low, x)); }

Whole NearestWhole(Value a, const loops::Operand& b, int offset) {
  // Floats of this size are one apart, so the addition does the rounding.
  const double shifter = std::ldexp(1.5, FormatOf(a.dtype()).fraction_bits) + offset;
  const Value shifted = MulAdd(a, b, shifter);
  return {.value = shifted - shifter, .bits = Bits(shifted)};
}

Value FromExponent(Value bits) {
  const DType dtype = ByteSize(bits.dtype()) == 4 ? DType::kF32 : DType::kF64;
  return FromBits(bits << FormatOf(dtype).fraction_bits);
}

std::optional<Scalar> KnownNumber(Value x) {
  const loops::Instruction& instruction = x.builder().instruction(x);
  if (instruction.opcode == loops::Opcode::kSplat) {
    return KnownNumber(x.builder().At(instruction.operands[0]));
  }
  if (instruction.opcode != loops::Opcode::kConstant || instruction.immediates.size() != 1) {
    return std::nullopt;
  }
  static_assert(std::endian::native == std::endian::little);
  return LoadScalar(x.dtype(), reinterpret_cast<const std::byte*>(instruction.immediates.data()));
}

}  // namespace smelt::maths
