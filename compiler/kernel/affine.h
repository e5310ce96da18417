#ifndef SMELT_COMPILER_KERNEL_AFFINE_H_
#define SMELT_COMPILER_KERNEL_AFFINE_H_

#include <string>
#include <utility>
#include <vector>

#include "ir/types/dim.h"

namespace smelt {

// Positions in Kernel::extents and Kernel::exprs.
using AxisId = int;
using ExprId = int;

// offset + the sum of stride * variable: an index, or an address in bytes.
struct Affine {
  struct Term {
    int variable;
    Dim stride;

    friend bool operator==(const Term&, const Term&) = default;
    template <typename H>
    friend H AbslHashValue(H state, const Term& term) {
      return H::combine(std::move(state), term.variable, term.stride);
    }
  };
  // Sorted by variable, with no stride of zero.
  using Terms = std::vector<Term>;

  Dim offset;
  // The variables are axes.
  Terms axes;
  // The variables are expressions that hold a checked index.
  Terms loaded;

  static Affine OfAxis(AxisId axis, const Dim& stride = 1);

  Dim Stride(AxisId axis) const;
  bool Uses(AxisId axis) const { return Stride(axis) != 0; }
  Affine Without(AxisId axis) const;
  // Each axis `a` becomes `new_axes[a]`.
  Affine Renamed(const std::vector<AxisId>& new_axes) const;

  friend Affine operator+(Affine a, const Affine& b);
  friend Affine operator*(const Affine& a, const Dim& factor);
  friend bool operator==(const Affine&, const Affine&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const Affine& affine) {
    return H::combine(std::move(state), affine.offset, affine.axes, affine.loaded);
  }
};

// Such as "4096*i0 + 4*i1".
std::string ToString(const Affine& affine);

}  // namespace smelt

#endif  // SMELT_COMPILER_KERNEL_AFFINE_H_
