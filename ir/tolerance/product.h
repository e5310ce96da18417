#ifndef SMELT_IR_TOLERANCE_PRODUCT_H_
#define SMELT_IR_TOLERANCE_PRODUCT_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/tolerance/reference.h"

namespace smelt::fast {

// Makes each plain sum of a product take the two factors itself, and says which sums those are.
std::vector<bool> JoinProductsToSums(Graph& graph);

// The sum that `node` takes of a * b, in f64 and without storing the products. Both have the same
// shape.
Reference SumOfProducts(const Node& node, const Reference& a, const Reference& b,
                        const Extents& shape);

// A reshape that only adds or drops axes of size 1, as a view. The interpreter would copy a
// broadcast, as large as a product.
std::optional<Tensor> WithUnitAxes(Tensor tensor, const Extents& shape);

// What the promise on sums allows for so many terms, in units of eps * sum(abs(x)).
double SumUlps(int64_t terms);

}  // namespace smelt::fast

#endif  // SMELT_IR_TOLERANCE_PRODUCT_H_
