#ifndef SMELT_COMPILER_KERNEL_PRODUCT_H_
#define SMELT_COMPILER_KERNEL_PRODUCT_H_

#include <array>
#include <optional>
#include <vector>

#include "compiler/kernel/kernel.h"
#include "compiler/kernel/size_guess.h"
#include "compiler/thresholds.h"

namespace smelt {

// One side of a product of matrices.
struct Factor {
  // The kept axes that it varies along and the other side does not.
  std::vector<AxisId> own_axes;
  std::vector<ExprId> loads;
};

// The two sides, if `reduction` sums products and uses each factor often enough to be bound by
// arithmetic. It then gains more from a tile over both sides than from fusion.
std::optional<std::array<Factor, 2>> AsLargeProduct(
    const Reduction& reduction, const std::vector<Expr>& exprs, const std::vector<Dim>& extents,
    const std::vector<AxisId>& kept, const SizeGuess& guess, const Thresholds& thresholds);

// Whether the kernel is one sum, and elementwise work on its results: all that a tile can hold.
bool IsOneReductionPerRow(const Kernel& kernel);

}  // namespace smelt

#endif  // SMELT_COMPILER_KERNEL_PRODUCT_H_
