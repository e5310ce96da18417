// Polynomials with one set of coefficients for f32 and another for f64.

#ifndef SMELT_COMPILER_MATHS_POLYNOMIAL_H_
#define SMELT_COMPILER_MATHS_POLYNOMIAL_H_

#include "absl/types/span.h"
#include "compiler/loops/value.h"

namespace smelt::maths {

struct Coefficients {
  absl::Span<const double> f32;
  absl::Span<const double> f64;

  absl::Span<const double> For(loops::Value x) const {
    return x.dtype() == DType::kF32 ? f32 : f64;
  }
};

// The constant term is first.
loops::Value Polynomial(loops::Value x, absl::Span<const double> coefficients);
loops::Value Polynomial(loops::Value x, const Coefficients& coefficients);

}  // namespace smelt::maths

#endif  // SMELT_COMPILER_MATHS_POLYNOMIAL_H_
