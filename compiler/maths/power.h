// Powers of f32 and f64.

#ifndef SMELT_COMPILER_MATHS_POWER_H_
#define SMELT_COMPILER_MATHS_POWER_H_

#include "compiler/loops/value.h"

namespace smelt::maths {

// Within 4 ulp, with the special cases of C's pow. Common constant exponents take a few
// instructions.
loops::Value Pow(loops::Value x, loops::Value y);

}  // namespace smelt::maths

#endif  // SMELT_COMPILER_MATHS_POWER_H_
