// Exponentials and logarithms of f32 and f64, within 4 ulp, as inline code.

#ifndef SMELT_COMPILER_MATHS_EXPONENTIAL_H_
#define SMELT_COMPILER_MATHS_EXPONENTIAL_H_

#include "compiler/loops/value.h"
#include "compiler/maths/double_word.h"

namespace smelt::maths {

// Only a result that is itself denormal takes the CPU's slow path for denormals: -inf does not.
loops::Value Exp(loops::Value x);
loops::Value Expm1(loops::Value x);
loops::Value Log(loops::Value x);
loops::Value Log1p(loops::Value x);
// Exact where the result is a whole number.
loops::Value Log2(loops::Value x);
loops::Value Log10(loops::Value x);

// The same bits as Exp, for x <= 0 or NaN only.
loops::Value ExpWithoutOverflow(loops::Value x);
// A still cheaper Exp for x <= 0 or NaN. It is exactly 1 at 0, and may give 0 for a denormal
// result.
loops::Value ExpOfNonPositive(loops::Value x);

// The rest are parts of other functions.

// Exp within about 1 ulp, which leaves room for further roundings.
loops::Value PreciseExp(loops::Value x);
// Where `x.high` is out of range, `x.low` may be anything.
loops::Value PreciseExp(const DoubleWord& x);

// Log with about 10 more bits. If `high` is not finite, `low` is arbitrary.
DoubleWord PreciseLog(loops::Value x);

// Log1p for x from 0 to 1, or NaN.
loops::Value Log1pOfFraction(loops::Value x);

// Expm1 for |x| < 80, as accurate as if x were off by a rounding.
loops::Value Expm1OfModerate(loops::Value x);

// A power as two factors. Its exponent must round to that of a normal float, or to the next above,
// which gives infinity.
struct PowerOfTwo {
  loops::Value fraction;
  loops::Value scale;
};
// exp(x) * 2^offset, as accurate as PreciseExp.
PowerOfTwo ExpInFactors(loops::Value x, int offset);
// 2^(a * b + offset)
PowerOfTwo Exp2OfProduct(loops::Value a, loops::Value b, int offset);

}  // namespace smelt::maths

#endif  // SMELT_COMPILER_MATHS_EXPONENTIAL_H_
