#ifndef SMELT_COMPILER_KERNEL_ROW_STAGES_H_
#define SMELT_COMPILER_KERNEL_ROW_STAGES_H_

#include <vector>

#include "compiler/kernel/products.h"

namespace smelt {

// A kernel in which the rows of its products are stages of their own, so that each product can
// take many rows at once. The root keeps the batch axes.
//
//   for b, m: { for n: for k: ...;  for n: ... }
//     =>   for b: { for m: for n: for k: ...;  for m: for n: ... }
//
// Each product has a *row stage* to itself. What passes between row stages lies in row buffers
// that have a place for each row.
struct ProductKernel {
  Kernel kernel;
  std::vector<Product> products;

  AxisId rows() const { return products.front().rows; }
  Dim BatchSize() const { return kernel.PointCount(kernel.root().axes); }
  StageId ColumnStage(const Product& product) const { return StagesAround(kernel, product.sum)[0]; }
  StageId RowStage(const Product& product) const { return StagesAround(kernel, product.sum)[1]; }
  // Whether it is one product and the work on its results, with no other sweep of a row.
  bool IsAlone() const { return kernel.root().children.size() == 1 && kernel.row_buffers.empty(); }
  // Whether a product's results are reduced along its columns.
  bool Reduces(const Product& product) const {
    return !kernel.stages[ColumnStage(product)].reductions.empty();
  }
};

// For one of WaysToMultiply.
ProductKernel WithRowStage(Kernel kernel, Product product);

// For ProductsWithinRows.
ProductKernel WithRowStages(Kernel kernel, std::vector<Product> products);

}  // namespace smelt

#endif  // SMELT_COMPILER_KERNEL_ROW_STAGES_H_
