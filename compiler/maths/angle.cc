#include "compiler/maths/angle.h"

#include <array>
#include <cstdint>
#include <iterator>
#include <numbers>
#include <numeric>
#include <vector>

#include "compiler/loops/builder.h"
#include "compiler/maths/coefficients.h"
#include "compiler/maths/double_word.h"
#include "compiler/maths/float_bits.h"

namespace smelt::maths {
namespace {

using loops::Value;

constexpr double kQuadrantsPerRadian = 2 * std::numbers::inv_pi;

// Up to here, subtracting pi/2 term by term is accurate.
double ModerateLimit(Value x) { return x.dtype() == DType::kF32 ? 0x1p16 : 0x1p20; }

// Runs a reduction that is written for f64 on either dtype.
Angle InF64(Value x, Angle (*reduce)(Value)) {
  if (x.dtype() == DType::kF64) return reduce(x);
  const Angle angle = reduce(Convert(x, DType::kF64));
  return {Convert(angle.quadrant, DType::kU32), Convert(angle.rest, DType::kF32)};
}

// Cody and Waite's method. Whenever a step cancels, it is exact.
Angle ReduceWithFma(Value x) {
  const Whole n = NearestWhole(x, kQuadrantsPerRadian, 0);
  Value rest = x;
  for (const double term : kHalfPi.For(x)) rest = MulAdd(n.value, -term, rest);
  return {n.bits, rest};
}

Angle ReduceWithoutFma(Value x) {
  const Whole n = NearestWhole(x, kQuadrantsPerRadian, 0);
  const auto term = [&](int i) { return n.value * -kHalfPiInShortTerms[i]; };
  const DoubleWord rest = ExactSum(x + term(0), term(1));
  return {n.bits, rest.high + (rest.low + term(2)) + term(3)};
}

// The upper half of the 128-bit product.
Value MultiplyHigh(Value a, Value b) {
  constexpr uint64_t kLow = 0xffffffff;
  const Value middle = (a >> 32) * (b & kLow) + (((a & kLow) * (b & kLow)) >> 32);
  const Value other_middle = (a & kLow) * (b >> 32) + (middle & kLow);
  return (a >> 32) * (b >> 32) + (middle >> 32) + (other_middle >> 32);
}

// 192 bits of kTwoOverPi, from bit `position` on.
std::array<Value, 3> BitsOfTwoOverPi(Value position) {
  const std::vector<int64_t> table(std::begin(kTwoOverPi), std::end(kTwoOverPi));
  const auto word = [&](int i) {
    return position.builder().Lookup(DType::kU64, table, Convert((position >> 6) + i, DType::kI32));
  };
  const Value shift = position & 63;
  std::array<Value, 3> window;
  Value current = word(0);
  for (int i = 0; i < 3; ++i) {
    const Value next = word(i + 1);
    window[i] = (current << shift) | (next >> 1 >> (63 - shift));
    current = next;
  }
  return window;
}

// The radians in a signed fraction of a quadrant, whose 126 bits are `high`'s lower 62 and `low`.
Value ToRadians(Value high, Value low) {
  constexpr uint64_t kPiece = (uint64_t{1} << 42) - 1;
  const auto scaled = [](Value piece, double scale) {
    return Convert(Bitcast(piece, DType::kI64), DType::kF64) * scale;
  };
  const DoubleWord sum = ExactSum(scaled(Bitcast(high << 2, DType::kI64) >> 22, 0x1p-42),
                                  scaled(((high << 22) | (low >> 42)) & kPiece, 0x1p-84));
  const Value tail = sum.low + scaled(low & kPiece, 0x1p-126);
  const DoubleWord product = ExactProduct(sum.high, kHalfPiF64[0]);
  return product.high + MulAdd(tail, kHalfPiF64[0], MulAdd(sum.high, kHalfPiF64[1], product.low));
}

// Payne and Hanek's method: x is an integer times a power of two, so the leading bits of 2/pi add
// only whole turns and can be skipped. Lanes below 1 give nonsense, but stay within the table.
Angle ReduceHuge(Value x) {
  const FloatFormat format = FormatOf(DType::kF64);
  const Value integer = (Bits(x) & format.fraction_mask()) | (format.fraction_mask() + 1);
  const Value exponent = Max((Bits(x) << 1) >> (format.fraction_bits + 1), format.bias);
  // The window starts at the bit that counts half turns. The table's units are its bit 63.
  const auto [first, second, third] =
      BitsOfTwoOverPi(exponent - (format.bias + format.fraction_bits + 1 - 63));
  const Value partial = integer * second;
  const Value low = partial + MultiplyHigh(integer, third);
  const Value carry = Convert(low < partial, DType::kU64);
  const Value high = integer * first + MultiplyHigh(integer, second) + carry;
  return {(high + (uint64_t{1} << 61)) >> 62, ToRadians(high, low)};
}

// Drops the first lane of a vector, and appends a scalar.
Value ShiftIn(Value vector, Value scalar) {
  std::vector<int64_t> lanes(vector.lanes());
  std::iota(lanes.begin(), lanes.end(), 1);
  return Shuffle(vector, Splat(scalar, vector.lanes()), lanes);
}

// As vectors, the 64-bit products and table look-ups would take ten times as long to compile.
Angle ReduceHugeLaneByLane(Value x) {
  loops::Builder& builder = x.builder();
  const loops::Values parts =
      builder.For(builder.Index(0), builder.Index(x.lanes()), builder.Index(1), {Bits(x), x},
                  [](Value, const loops::Values& carried) -> loops::Values {
                    const Angle angle = InF64(Slice(carried[1], 0, 1), ReduceHuge);
                    return {ShiftIn(carried[0], angle.quadrant), ShiftIn(carried[1], angle.rest)};
                  });
  return {parts[0], parts[1]};
}

}  // namespace

Angle ReduceAngle(Value x) {
  loops::Builder& builder = x.builder();
  const Angle usual = builder.target().has_fma ? ReduceWithFma(x) : InF64(x, ReduceWithoutFma);
  const Value large = x > ModerateLimit(x);
  const loops::Values parts =
      builder.IfRarely(AnyLane(large),
                       [&]() -> loops::Values {
                         const Angle huge = ReduceHugeLaneByLane(x);
                         return {Select(large, huge.quadrant, usual.quadrant),
                                 Select(large & (x < kInfinity), huge.rest, usual.rest)};
                       },
                       {usual.quadrant, usual.rest});
  return {parts[0], parts[1]};
}

}  // namespace smelt::maths
