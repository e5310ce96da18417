#ifndef SMELT_COMPILER_KERNEL_CONTRACTION_H_
#define SMELT_COMPILER_KERNEL_CONTRACTION_H_

#include <array>
#include <vector>

#include "compiler/kernel/kernel.h"
#include "compiler/kernel/size_guess.h"
#include "compiler/machine.h"

namespace smelt {

struct Side {
  // The kept axes that it varies along and the other side does not. Those that both vary along are
  // batch axes.
  std::vector<AxisId> own_axes;
  std::vector<ExprId> loads;
};
using Sides = std::array<Side, 2>;

// `reduction` must be a contraction.
Sides SidesOf(const Reduction& reduction, const std::vector<Expr>& exprs,
              const std::vector<AxisId>& kept);

// Whether `reduction` is a contraction that uses each factor often enough to be bound by
// arithmetic. It then gains more from a patch over both sides than from fusion.
bool IsLargeContraction(const Reduction& reduction, const std::vector<Expr>& exprs,
                        const std::vector<Dim>& extents, const std::vector<AxisId>& kept,
                        const SizeGuess& guess, const Thresholds& thresholds);

// Whether the kernel is one sum, and elementwise work on its results: all that a patch can hold.
bool IsOneReductionPerRow(const Kernel& kernel);

}  // namespace smelt

#endif  // SMELT_COMPILER_KERNEL_CONTRACTION_H_
