#ifndef SMELT_COMPILER_MATHS_REMAINDER_H_
#define SMELT_COMPILER_MATHS_REMAINDER_H_

#include "compiler/loops/value.h"

namespace smelt::maths {

// C's fmod, which is exact, for floats and integers. An integer divisor of 0 gives 0.
loops::Value Remainder(loops::Value x, loops::Value y);

}  // namespace smelt::maths

#endif  // SMELT_COMPILER_MATHS_REMAINDER_H_
