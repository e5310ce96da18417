// The integer operations that a CPU lacks or traps on. They wrap, and take any operands.

#ifndef SMELT_COMPILER_MATHS_INTEGER_H_
#define SMELT_COMPILER_MATHS_INTEGER_H_

#include "compiler/loops/value.h"

namespace smelt::maths {

// Truncates. A zero divisor gives 0.
loops::Value IntegerDiv(loops::Value a, loops::Value b);

// For a negative y, IntegerDiv(1, x^-y).
loops::Value IntegerPow(loops::Value x, loops::Value y);

loops::Value IntegerAbs(loops::Value x);

// A negative count, or one of the width or more, shifts all bits out.
loops::Value ShiftLeft(loops::Value x, loops::Value count);
loops::Value ShiftRight(loops::Value x, loops::Value count);

loops::Value Popcount(loops::Value x);

}  // namespace smelt::maths

#endif  // SMELT_COMPILER_MATHS_INTEGER_H_
