#include "compiler/maths/power.h"

#include <optional>

#include "compiler/maths/double_word.h"
#include "compiler/maths/exponential.h"
#include "compiler/maths/float_bits.h"

namespace smelt::maths {
namespace {

using loops::Value;

// Unlike sqrt, pow gives +0 for -0 and +inf for -inf.
Value PowHalf(Value x) { return Select(Eq(x, -kInfinity), kInfinity, Abs(Sqrt(x))); }

// Each of these rounds at most three times, and overflows only if its result does.
std::optional<Value> PowOfConstant(Value x, double y) {
  const auto square = [](Value a) { return a * a; };
  if (y == 0) return loops::Operand(1).Beside(x);
  if (y == 1) return x;
  if (y == 2) return square(x);
  if (y == 3) return square(x) * x;
  if (y == 4) return square(square(x));
  if (y == -1) return 1 / x;
  if (y == -2) return square(1 / x);
  if (y == 0.5) return PowHalf(x);
  if (y == -0.5) return 1 / PowHalf(x);
  return std::nullopt;
}

Value IsWhole(Value y) { return Eq(Floor(y), y); }

}  // namespace

Value Pow(Value x, Value y) {
  if (const std::optional<Scalar> exponent = KnownNumber(y)) {
    if (const std::optional<Value> power = PowOfConstant(x, ToDouble(*exponent))) return *power;
  }
  const DoubleWord log = PreciseLog(Abs(x));
  const DoubleWord product = ExactProduct(y, log.high);
  const Value magnitude = PreciseExp({product.high, MulAdd(y, log.low, product.low)});

  const Value whole = IsWhole(y);
  const Value odd = whole & ~IsWhole(y * 0.5);
  const Value power = Select(odd, FlipSign(magnitude, SignBit(x)), magnitude);
  const Value not_real = (x < 0) & (x > -kInfinity) & ~whole;
  const Value one = Eq(y, 0) | Eq(x, 1) | (Eq(x, -1) & IsInf(y));
  return Select(one, 1, Select(not_real, kNan, power));
}

}  // namespace smelt::maths
