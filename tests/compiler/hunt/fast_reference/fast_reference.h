#ifndef SMELT_TESTS_COMPILER_HUNT_FAST_REFERENCE_FAST_REFERENCE_H_
#define SMELT_TESTS_COMPILER_HUNT_FAST_REFERENCE_FAST_REFERENCE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/tolerance/reference.h"

namespace smelt {

// As References, but quick enough for tensors of millions of elements, and only for the ops of
// RandomProgram. It computes node by node in plain f64, and shares no code with the compiler.
// Values are f64 whatever the node's dtype, and are not rounded to it: the radii allow for that.
absl::StatusOr<std::vector<Reference>> FastReferences(const Graph& graph,
                                                      absl::Span<const TensorView> inputs);

// Names the first element that is wrong, or gives an empty string.
std::string FindFastMismatch(const Reference& expected, const TensorView& actual);

// Whether most radii are under 1% of the typical value, so that a wrong element would show.
bool IsTight(const Reference& reference);

}  // namespace smelt

#endif  // SMELT_TESTS_COMPILER_HUNT_FAST_REFERENCE_FAST_REFERENCE_H_
