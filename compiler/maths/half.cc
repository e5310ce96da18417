#include "compiler/maths/half.h"

#include <cmath>
#include <cstdint>

#include "compiler/loops/builder.h"
#include "compiler/maths/float_bits.h"

namespace smelt::maths {
namespace {

using loops::Value;

constexpr uint32_t kBf16Mask = 0xffff0000;

constexpr int kF16Sign = 0x8000;
constexpr int kF16Infinity = 0x7c00;
constexpr int kF16QuietNan = 0x7e00;
constexpr int kF16SmallestNormal = 0x0400;
// How many more fraction bits f32 has, and how much larger its bias is, in place.
constexpr int kF16Shift = 13;
constexpr int kF16Rebias = (127 - 15) << 23;
// The f32 whose last place is that of a denormal f16.
constexpr double kF16DenormalShifter = 0.5;

bool HasF16(Value x) { return x.builder().target().has_f16_conversion; }

// AVX-512 moves 16-bit lanes anywhere in one instruction, which then needs no shift beside it.
bool ShufflesHalves(Value x) { return x.builder().target().has_mask_registers && x.lanes() >= 16; }

Value F16FromBits(Value bits) {
  const Value wide = Convert(bits, DType::kU32);
  const Value magnitude = wide & (kF16Sign - 1);
  const Value normal = (magnitude << kF16Shift) + kF16Rebias;
  const Value large = FromBits(Select(magnitude >= kF16Infinity, normal + kF16Rebias, normal));
  const Value denormal =
      FromBits(magnitude | BitsOf(kF16DenormalShifter, large)) - kF16DenormalShifter;
  return FlipSign(Select(magnitude < kF16SmallestNormal, denormal, large), (wide & kF16Sign) << 16);
}

Value F16ToBits(Value x) {
  const Value a = Abs(x);
  const Value denormal = Bits(a + kF16DenormalShifter) - BitsOf(kF16DenormalShifter, a);
  const Value normal = Min((Bits(a) - kF16Rebias) >> kF16Shift, kF16Infinity);
  const Value magnitude = Select(a < FormatOf(DType::kF16).smallest_normal(), denormal, normal);
  return Convert(Select(IsNan(x), kF16QuietNan, magnitude) | (SignBit(x) >> 16), DType::kU16);
}

// Adding and subtracting a power of two whose last place is the half's leaves the rounding to the
// CPU. It takes an f64, or an f32 on its way to f16.
Value RoundByAddition(Value x, DType half) {
  const FloatFormat format = FormatOf(half);
  const Value a = Abs(x);
  const Value leading = Max(FromBits(Bits(a) & BitsOf(kInfinity, a)), format.smallest_normal());
  const Value shifter = leading * (format.epsilon() / FormatOf(x.dtype()).epsilon());
  const double overflow = std::ldexp(2 - format.epsilon() / 2, format.bias);
  const Value rounded = Select(a >= overflow, kInfinity, a + shifter - shifter);
  return Convert(FlipSign(rounded, SignBit(x)), DType::kF32);
}

// The bits of the nearest bf16, as an f32. The carry may wreck a NaN with low bits set.
Value NearestBf16(Value x) { return (Bits(x) + ((Bits(x) >> 16) & 1) + 0x7fff) & kBf16Mask; }

// A float that rounds to `half` as the integer does.
Value IntegerToFloat(Value x, DType half) {
  // An integer that f32 cannot hold overflows f16 either way.
  if (half == DType::kF16 || ByteSize(x.dtype()) <= 2) return Convert(x, DType::kF32);
  const Value nearest = Convert(x, DType::kF64);
  if (ByteSize(x.dtype()) == 4) return nearest;
  // The bits that f64 may lack are gathered into one, which breaks ties as they would.
  constexpr int64_t kLowBits = 0x7ff;
  const Value sticky = (x | ((x & kLowBits) + kLowBits)) & ~kLowBits;
  return Select(Abs(nearest) < 0x1p53, nearest, Convert(sticky, DType::kF64));
}

}  // namespace

Value HalfFromBits(Value bits, DType half) {
  if (half == DType::kBF16 && ShufflesHalves(bits)) {
    std::vector<int64_t> picks;
    for (int lane = 0; lane < bits.lanes(); ++lane) picks.insert(picks.end(), {bits.lanes(), lane});
    return Bitcast(Shuffle(bits, Splat(loops::Operand(0).Beside(bits), bits.lanes()), picks),
                   DType::kF32);
  }
  if (half == DType::kBF16) return FromBits(Convert(bits, DType::kU32) << 16);
  return HasF16(bits) ? Convert(Bitcast(bits, DType::kF16), DType::kF32) : F16FromBits(bits);
}

Value HalfToBits(Value x, DType half) {
  if (half == DType::kBF16 && ShufflesHalves(x)) {
    std::vector<int64_t> picks;
    for (int lane = 0; lane < x.lanes(); ++lane) picks.push_back((2 * lane) + 1);
    return Shuffle(Bitcast(x, DType::kU16), picks);
  }
  if (half == DType::kBF16) return Convert(Bits(x) >> 16, DType::kU16);
  return HasF16(x) ? Bitcast(Convert(x, DType::kF16), DType::kU16) : F16ToBits(x);
}

Value RoundToHalf(Value x, DType half) {
  if (ByteSize(x.dtype()) == 1) return Convert(x, DType::kF32);
  if (IsInteger(x.dtype())) x = IntegerToFloat(x, half);
  if (x.dtype() == DType::kF64) return RoundByAddition(x, half);
  // Among floats, LLVM would take one NaN to be as good as another, and drop the choice.
  if (half == DType::kBF16) return FromBits(Select(IsNan(x), BitsOf(kNan, x), NearestBf16(x)));
  return HasF16(x) ? Convert(Convert(x, DType::kF16), DType::kF32) : RoundByAddition(x, half);
}

Value RoundArithmeticToHalf(Value x, DType half) {
  // A NaN here is an operand's or the CPU's own, and neither has low bits set. A GPU's has all.
  const bool is_cpu = x.builder().target().device == Device::kCpu;
  return half == DType::kBF16 && is_cpu ? FromBits(NearestBf16(x)) : RoundToHalf(x, half);
}

}  // namespace smelt::maths
