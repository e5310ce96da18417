// The fast reference of the ops that compute.

#ifndef SMELT_TESTS_COMPILER_HUNT_FAST_REFERENCE_OPS_H_
#define SMELT_TESTS_COMPILER_HUNT_FAST_REFERENCE_OPS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "ir/tolerance/product.h"

namespace smelt::fast {

absl::StatusOr<Reference> Elementwise(const Node& node, const std::vector<Reference>& operands,
                                      const Extents& shape);

absl::StatusOr<Reference> Reduce(const Node& node, const std::vector<Reference>& operands,
                                 const Extents& shape);

// Of a sum, a minimum or a maximum.
Reference Scan(const Node& node, const Reference& x);
// For elements that are not NaN.
Reference Sort(const Node& node, const Reference& x, int64_t start, const Extents& shape);

}  // namespace smelt::fast

#endif  // SMELT_TESTS_COMPILER_HUNT_FAST_REFERENCE_OPS_H_
