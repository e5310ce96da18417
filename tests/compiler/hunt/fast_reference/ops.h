// The fast reference of the ops that compute.

#ifndef SMELT_TESTS_COMPILER_HUNT_FAST_REFERENCE_OPS_H_
#define SMELT_TESTS_COMPILER_HUNT_FAST_REFERENCE_OPS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "ir/tolerance/reference.h"

namespace smelt::fast {

absl::StatusOr<Reference> Elementwise(const Node& node, const std::vector<Reference>& operands,
                                      const Extents& shape);

absl::StatusOr<Reference> Reduce(const Node& node, const std::vector<Reference>& operands,
                                 const Extents& shape);

// The sum that `node` takes of a * b, without storing the products. Both have the same shape.
Reference SumOfProducts(const Node& node, const Reference& a, const Reference& b,
                        const Extents& shape);

// Of a sum, a minimum or a maximum.
Reference Scan(const Node& node, const Reference& x);
// For elements that are not NaN.
Reference Sort(const Node& node, const Reference& x, int64_t start, const Extents& shape);

// What the promise on sums allows for so many terms, in units of eps * sum(abs(x)).
double SumUlps(int64_t terms);

}  // namespace smelt::fast

#endif  // SMELT_TESTS_COMPILER_HUNT_FAST_REFERENCE_OPS_H_
