// The layout of floats, and the small operations that depend on it.

#ifndef SMELT_COMPILER_MATHS_FLOAT_BITS_H_
#define SMELT_COMPILER_MATHS_FLOAT_BITS_H_

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

#include "compiler/loops/value.h"

namespace smelt::maths {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

struct FloatFormat {
  // Not counting the leading one.
  int fraction_bits;
  // Also the largest exponent.
  int bias;

  double epsilon() const { return std::ldexp(1.0, -fraction_bits); }
  double smallest_normal() const { return std::ldexp(1.0, 1 - bias); }
  uint64_t fraction_mask() const { return (uint64_t{1} << fraction_bits) - 1; }
};

// Of any real float dtype.
FloatFormat FormatOf(DType dtype);

// The functions below take f32 and f64.

// Between a float and the unsigned integer of its size.
loops::Value Bits(loops::Value x);
loops::Value FromBits(loops::Value bits);
// The bits of `number` in the dtype of `peer`.
uint64_t BitsOf(double number, loops::Value peer);

// Bits(x), with all but the sign cleared.
loops::Value SignBit(loops::Value x);
// `x`, negated where `sign_bit` is set.
loops::Value FlipSign(loops::Value x, loops::Value sign_bit);

loops::Value IsInf(loops::Value x);
loops::Value IsFinite(loops::Value x);

// NaN passes.
loops::Value Clamp(loops::Value x, double low, double high);

struct Whole {
  loops::Value value;
  // An integer whose low bits are those of value + offset.
  loops::Value bits;
};

// The whole number nearest to a * b, which must be below 2^(fraction_bits - 2) in magnitude.
Whole NearestWhole(loops::Value a, const loops::Operand& b, int offset);

// The float with this biased exponent and no fraction: 0 for the lowest, infinity for the highest.
loops::Value FromExponent(loops::Value bits);

// The number in every lane of a float or integer, if it is known now.
std::optional<Scalar> KnownNumber(loops::Value x);

}  // namespace smelt::maths

#endif  // SMELT_COMPILER_MATHS_FLOAT_BITS_H_
