// f16 and bf16, which are u16 in memory and f32 in registers. `half` is one of the two dtypes.

#ifndef SMELT_COMPILER_MATHS_HALF_H_
#define SMELT_COMPILER_MATHS_HALF_H_

#include "compiler/loops/value.h"

namespace smelt::maths {

loops::Value HalfFromBits(loops::Value bits, DType half);
// `x` must be rounded already.
loops::Value HalfToBits(loops::Value x, DType half);

// Rounds an f32, an f64 or an integer once, to nearest even, and returns it as an f32.
loops::Value RoundToHalf(loops::Value x, DType half);

// A cheaper RoundToHalf for the f32 result of + - * / or sqrt on halves.
loops::Value RoundArithmeticToHalf(loops::Value x, DType half);

}  // namespace smelt::maths

#endif  // SMELT_COMPILER_MATHS_HALF_H_
