#ifndef SMELT_COMPILER_MATHS_HYPERBOLIC_H_
#define SMELT_COMPILER_MATHS_HYPERBOLIC_H_

#include "compiler/loops/value.h"

namespace smelt::maths {

// Hyperbolic functions of f32 and f64 and their inverses, within 4 ulp. Tanh is an activation.

loops::Value Sinh(loops::Value x);
loops::Value Cosh(loops::Value x);
loops::Value Asinh(loops::Value x);
loops::Value Acosh(loops::Value x);
loops::Value Atanh(loops::Value x);

}  // namespace smelt::maths

#endif  // SMELT_COMPILER_MATHS_HYPERBOLIC_H_
