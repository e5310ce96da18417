#ifndef SMELT_IR_TYPES_REAL_DIM_H_
#define SMELT_IR_TYPES_REAL_DIM_H_

#include <bit>
#include <utility>

#include "ir/types/dim.h"

namespace smelt {

// A real number that depends on the symbols, such as 0.7 * n. Every step rounds as in f64, so its
// floor is the very size that a model's own arithmetic gives.
class RealDim {
 public:
  explicit RealDim(double value) : bits_(std::bit_cast<int64_t>(value)) {}
  static RealDim Of(const Dim& whole);

  // Rounded to f32.
  RealDim Narrowed() const;
  Dim Floor() const;
  Dim Ceiling() const { return 0 - (*this * RealDim(-1)).Floor(); }

  friend RealDim operator+(const RealDim& a, const RealDim& b);
  friend RealDim operator*(const RealDim& a, const RealDim& b);
  friend RealDim operator/(const RealDim& a, const RealDim& b);
  friend RealDim Power(const RealDim& base, const RealDim& exponent);
  friend RealDim operator-(const RealDim& a, const RealDim& b) { return a + (b * RealDim(-1)); }

 private:
  explicit RealDim(std::in_place_t /*tag*/, Dim bits) : bits_(std::move(bits)) {}

  // It evaluates to the bits of the f64.
  Dim bits_;
};

RealDim Power(const RealDim& base, const RealDim& exponent);

}  // namespace smelt

#endif  // SMELT_IR_TYPES_REAL_DIM_H_
