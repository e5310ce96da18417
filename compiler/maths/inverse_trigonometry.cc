#include "compiler/maths/inverse_trigonometry.h"

#include <cmath>
#include <numbers>

#include "compiler/maths/coefficients.h"
#include "compiler/maths/float_bits.h"
#include "compiler/maths/polynomial.h"

namespace smelt::maths {

namespace {

using loops::Value;

// eighths * pi/4 + rest, with the part of pi that the dtype cannot hold.
Value PlusEighthTurns(Value eighths, Value rest) {
  constexpr long double kEighthTurn = std::numbers::pi_v<long double> / 4;
  const double high = rest.dtype() == DType::kF32 ? static_cast<float>(kEighthTurn)
                                                  : static_cast<double>(kEighthTurn);
  return MulAdd(eighths, high, MulAdd(eighths, static_cast<double>(kEighthTurn - high), rest));
}

Value Choose(Value condition, double if_true, double if_false, Value like) {
  return Select(condition, loops::Operand(if_true).Beside(like), if_false);
}

// asin(|x|) where that is at most pi/6, and elsewhere acos(|x|).
struct SmallArc {
  Value is_acos;
  Value angle;
};

SmallArc SmallArcOf(Value x) {
  const Value a = Abs(x);
  const Value is_acos = a > 0.5;
  const Value z = Select(is_acos, (1 - a) * 0.5, a * a);
  const Value r = Select(is_acos, Sqrt(z), a);
  const Value arc = MulAdd(Polynomial(z, kAsin) * z, r, r);
  return {is_acos, Select(is_acos, arc + arc, arc)};
}

}  // namespace

Value Asin(Value x) {
  const auto [is_acos, angle] = SmallArcOf(x);
  return FlipSign(Select(is_acos, PlusEighthTurns(loops::Operand(2).Beside(x), -angle), angle),
                  SignBit(x));
}

Value Acos(Value x) {
  const auto [is_acos, angle] = SmallArcOf(x);
  const Value eighths = Select(is_acos, Choose(x < 0, 4, 0, x), 2);
  return PlusEighthTurns(eighths, FlipSign(Select(is_acos, angle, -angle), SignBit(x)));
}

Value Atan2(Value y, Value x) {
  const Value is_steep = Abs(y) > Abs(x);
  const Value greater = Select(is_steep, Abs(y), Abs(x));
  // The sum below must not overflow, and the test must not round as denormals do.
  const Value scale = Choose(greater > 1, 0.5, 0x1p60, x);
  const Value high = greater * scale;
  const Value low = Select(is_steep, Abs(x), Abs(y)) * scale;

  const Value is_corner = Eq(low, kInfinity);
  const Value is_diagonal = (low * (std::numbers::sqrt2 + 1) > high) | is_corner;
  const Value ratio = Select(is_diagonal, low - high, low) / Select(is_diagonal, low + high, high);
  const Value r = Select(is_corner | (Eq(high, 0) & Eq(low, 0)), 0, ratio);
  Value rest = MulAdd(Polynomial(r * r, kAtan) * (r * r), r, r);
  Value eighths = Choose(is_diagonal, 1, 0, x);

  const auto mirror = [&](Value condition, int sum) {
    eighths = Select(condition, sum - eighths, eighths);
    rest = Select(condition, -rest, rest);
  };
  mirror(is_steep, 2);
  mirror(Ne(SignBit(x), 0), 4);
  return Select(IsNan(x) | IsNan(y), kNan, FlipSign(PlusEighthTurns(eighths, rest), SignBit(y)));
}

Value Hypot(Value x, Value y) {
  const int bias = FormatOf(x.dtype()).bias;
  const double far = std::ldexp(1.0, bias * 4 / 10);
  const double scale = std::ldexp(1.0, bias * 7 / 10);
  const Value greater = Max(Abs(x), Abs(y));
  const auto scaled = [&](Value value, double if_large) {
    return value * Select(greater > far, if_large, Choose(greater < 1 / far, 1 / if_large, 1, x));
  };
  const Value a = scaled(x, 1 / scale);
  const Value b = scaled(y, 1 / scale);
  return Select(IsInf(x) | IsInf(y), kInfinity, scaled(Sqrt((a * a) + (b * b)), scale));
}

}  // namespace smelt::maths
