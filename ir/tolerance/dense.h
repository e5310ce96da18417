// Arrays of f64 for references that must be quick.

#ifndef SMELT_IR_TOLERANCE_DENSE_H_
#define SMELT_IR_TOLERANCE_DENSE_H_

#include <cmath>

#include "ir/tolerance/radii.h"
#include "ir/tolerance/reference.h"

namespace smelt::fast {

// Of a dense tensor of f64.
inline double* Elements(const TensorView& tensor) { return reinterpret_cast<double*>(tensor.data); }

// Dense, row-major and f64.
Tensor Dense(const Tensor& tensor);
// Dense, with elements that are not set yet.
Tensor Blank(const Extents& shape);

// With a radius of 0. A broadcast stays one.
Reference Exact(const Tensor& tensor);

// How a dtype's results are rounded.
class Rounding {
 public:
  explicit Rounding(DType dtype)
      : precision_(IsFloat(dtype) ? Precision::Of(dtype) : Precision{0, 0, kUnknown}),
        // This reference's own arithmetic is no better than f64's.
        scale_(dtype == DType::kF64 ? 2 : 1) {}

  double Ulps(double count, double magnitude) const {
    return precision_.Ulps(scale_ * count, magnitude);
  }
  // The radius of a result, from the `spread` that its operands' radii cause.
  double Radius(double value, double spread, double ulps) const {
    const double size = std::abs(value) + spread;
    if (size < precision_.largest) return spread + Ulps(ulps, size);
    return std::isfinite(value) || !(spread < kUnknown) ? kUnknown : 0;
  }

 private:
  Precision precision_;
  double scale_;
};

}  // namespace smelt::fast

#endif  // SMELT_IR_TOLERANCE_DENSE_H_
