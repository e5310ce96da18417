// Exponentials and logarithms of f32 and f64, within 4 ulp, as inline code.

#ifndef SMELT_COMPILER_MATHS_EXPONENTIAL_H_
#define SMELT_COMPILER_MATHS_EXPONENTIAL_H_

#include "compiler/loops/value.h"

namespace smelt::maths {

loops::Value Exp(loops::Value x);
loops::Value Log(loops::Value x);

}  // namespace smelt::maths

#endif  // SMELT_COMPILER_MATHS_EXPONENTIAL_H_
