// Arithmetic on sizes. An absent operand, or a result that does not fit, gives an absent result.

#ifndef SMELT_IR_TYPES_CHECKED_MATH_H_
#define SMELT_IR_TYPES_CHECKED_MATH_H_

#include <cstdint>
#include <optional>

namespace smelt {

using CheckedInt = std::optional<int64_t>;

inline CheckedInt CheckedAdd(CheckedInt a, CheckedInt b) {
  int64_t sum = 0;
  if (!a || !b || __builtin_add_overflow(*a, *b, &sum)) return std::nullopt;
  return sum;
}

inline CheckedInt CheckedMultiply(CheckedInt a, CheckedInt b) {
  int64_t product = 0;
  if (!a || !b || __builtin_mul_overflow(*a, *b, &product)) return std::nullopt;
  return product;
}

// Rounds towards minus infinity.
inline CheckedInt CheckedDivide(CheckedInt a, CheckedInt b) {
  if (!a || !b || *b == 0) return std::nullopt;
  if (*b == -1) return CheckedMultiply(a, b);
  const bool rounded_up = *a % *b != 0 && (*a < 0) != (*b < 0);
  return (*a / *b) - (rounded_up ? 1 : 0);
}

// The next multiple of a positive `step`.
inline CheckedInt CheckedRoundUp(CheckedInt value, int64_t step) {
  return CheckedMultiply(CheckedDivide(CheckedAdd(value, step - 1), step), step);
}

// Fits for every value, the most negative included.
inline uint64_t Magnitude(int64_t value) {
  return value < 0 ? -static_cast<uint64_t>(value) : value;
}

}  // namespace smelt

#endif  // SMELT_IR_TYPES_CHECKED_MATH_H_
