// Finds the contractions that are products of matrices.

#ifndef SMELT_COMPILER_KERNEL_PRODUCTS_H_
#define SMELT_COMPILER_KERNEL_PRODUCTS_H_

#include <vector>

#include "compiler/kernel/kernel.h"
#include "compiler/kernel/size_guess.h"
#include "compiler/machine.h"

namespace smelt {

// The likely sizes of a product.
struct ProductSizes {
  double rows;
  double columns;
  double terms;

  // Whether it uses each factor often enough to be bound by arithmetic. It then gains more from
  // being scheduled as a product than from any fusion that would prevent that.
  bool IsLarge(const Thresholds& thresholds) const;
};

// Its *left* side varies along `rows` but not `columns`, and its *right* side the other way round.
struct Product {
  // A leaf whose only work is the contraction.
  StageId sum;
  AxisId rows;
  AxisId columns;
  // The axis of `sum` that goes innermost.
  AxisId terms;
  bool factor_is_right;

  const Reduction& reduction(const Kernel& kernel) const {
    return kernel.reductions[kernel.stages[sum].reductions.front()];
  }
  ExprId left(const Kernel& kernel) const;
  ExprId right(const Kernel& kernel) const;
  void SetSides(Kernel& kernel, ExprId left, ExprId right) const;

  ProductSizes Sizes(const Kernel& kernel, const SizeGuess& guess) const;
};

// Whether the kernel is one reduction, and elementwise work on its results.
bool IsOneReductionPerRow(const Kernel& kernel);

// These take a kernel whose axes are ordered. What they find does not depend on the CPU, for a
// product has an order of its own.

// If the kernel is one product and elementwise work on its results: each choice of two of the
// root's axes as its rows and columns.
std::vector<Product> WaysToMultiply(const Kernel& kernel, const SizeGuess& guess,
                                    const Thresholds& thresholds);

// The large products whose columns are a child of the root. Their rows are one axis of the root.
std::vector<Product> ProductsWithinRows(const Kernel& kernel, const SizeGuess& guess,
                                        const Thresholds& thresholds);

}  // namespace smelt

#endif  // SMELT_COMPILER_KERNEL_PRODUCTS_H_
