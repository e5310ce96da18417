#ifndef SMELT_COMPILER_SCHEDULE_PRODUCT_FORM_H_
#define SMELT_COMPILER_SCHEDULE_PRODUCT_FORM_H_

#include <optional>
#include <vector>

#include "compiler/kernel/row_stages.h"
#include "compiler/tree/pattern_buffers.h"

namespace smelt {

struct ProductsInKernel {
  Kernel kernel;
  std::vector<Product> products;
};

struct ProductForms {
  ProductKernel usual;
  // With the rows as the columns, for runs in which symbolic columns turn out too few for a vector.
  std::optional<ProductKernel> mirrored;
  // As fusion made it, if it does more with each row than to finish a product's results.
  std::optional<ProductsInKernel> fused;
};

// Nothing if the kernel has no product. Where several axes can be a product's columns, it takes
// those that are the cheapest to read and to write in vectors. That changes no bit.
std::optional<ProductForms> AsProducts(const Kernel& kernel, const SizeGuess& guess,
                                       const Machine& machine, const PatternBuffers& buffers);

// What the kernel takes if it is one product and the work on its results.
std::optional<double> CyclesAsProduct(const Kernel& kernel, const SizeGuess& guess,
                                      const Machine& machine, const PatternBuffers& buffers);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_PRODUCT_FORM_H_
