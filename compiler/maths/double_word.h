// Sums and products of floats together with their rounding errors.

#ifndef SMELT_COMPILER_MATHS_DOUBLE_WORD_H_
#define SMELT_COMPILER_MATHS_DOUBLE_WORD_H_

#include "compiler/loops/value.h"

namespace smelt::maths {

// The number high + low, where low is much the smaller.
struct DoubleWord {
  loops::Value high;
  loops::Value low;
};

// Exact if `large` is zero or a multiple of the last place of `small`, as any larger float is.
DoubleWord ExactSum(loops::Value large, loops::Value small);

// Right to about twice the dtype's precision, barring overflow and underflow.
DoubleWord ExactProduct(loops::Value a, const loops::Operand& b);

}  // namespace smelt::maths

#endif  // SMELT_COMPILER_MATHS_DOUBLE_WORD_H_
