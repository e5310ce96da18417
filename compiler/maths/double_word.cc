#include "compiler/maths/double_word.h"

#include <cstdint>

#include "compiler/loops/builder.h"
#include "compiler/maths/float_bits.h"

namespace smelt::maths {
namespace {

using loops::Value;

// Halves short enough to multiply exactly. Unlike a split by multiplication, it cannot overflow.
DoubleWord Split(Value x) {
  const int low_bits = FormatOf(x.dtype()).fraction_bits / 2 + 1;
  const Value high = FromBits(Bits(x) & (~uint64_t{0} << low_bits));
  return {high, x - high};
}

}  // namespace

DoubleWord ExactSum(Value large, Value small) {
  const Value sum = large + small;
  return {sum, small - (sum - large)};
}

DoubleWord ExactProduct(Value a, const loops::Operand& b) {
  const Value product = a * b;
  if (a.builder().target().has_fma) return {product, MulAdd(a, b, -product)};
  const DoubleWord x = Split(a);
  const DoubleWord y = Split(b.Beside(a));
  return {product, x.high * y.high - product + x.high * y.low + x.low * y.high + x.low * y.low};
}

}  // namespace smelt::maths
