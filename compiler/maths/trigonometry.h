// Trigonometric functions of f32 and f64, within 4 ulp for any argument.

#ifndef SMELT_COMPILER_MATHS_TRIGONOMETRY_H_
#define SMELT_COMPILER_MATHS_TRIGONOMETRY_H_

#include "compiler/loops/value.h"

namespace smelt::maths {

struct SineAndCosine {
  loops::Value sin;
  loops::Value cos;
};

// The two share most of their work, and the one that is not used costs nothing.
SineAndCosine SinCos(loops::Value x);

loops::Value Tan(loops::Value x);

}  // namespace smelt::maths

#endif  // SMELT_COMPILER_MATHS_TRIGONOMETRY_H_
