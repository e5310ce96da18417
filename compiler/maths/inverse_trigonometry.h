#ifndef SMELT_COMPILER_MATHS_INVERSE_TRIGONOMETRY_H_
#define SMELT_COMPILER_MATHS_INVERSE_TRIGONOMETRY_H_

#include "compiler/loops/value.h"

namespace smelt::maths {

// Inverse trigonometric functions of f32 and f64, within 4 ulp.

loops::Value Asin(loops::Value x);
loops::Value Acos(loops::Value x);
loops::Value Atan2(loops::Value y, loops::Value x);

// sqrt(x^2 + y^2). It overflows or underflows only where the result does.
loops::Value Hypot(loops::Value x, loops::Value y);

}  // namespace smelt::maths

#endif  // SMELT_COMPILER_MATHS_INVERSE_TRIGONOMETRY_H_
