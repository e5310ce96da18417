// Arithmetic on complex numbers whose parts are f32 or f64.

#ifndef SMELT_COMPILER_MATHS_COMPLEX_H_
#define SMELT_COMPILER_MATHS_COMPLEX_H_

#include "compiler/loops/value.h"

namespace smelt::maths {

struct Complex {
  loops::Value re;
  loops::Value im;
};

Complex ComplexMul(const Complex& a, const Complex& b);

// These do not overflow on the way to a result that is in range.
Complex ComplexDiv(const Complex& a, const Complex& b);
loops::Value ComplexAbs(const Complex& z);
Complex ComplexExp(const Complex& z);

}  // namespace smelt::maths

#endif  // SMELT_COMPILER_MATHS_COMPLEX_H_
