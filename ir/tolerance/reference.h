#ifndef SMELT_IR_TOLERANCE_REFERENCE_H_
#define SMELT_IR_TOLERANCE_REFERENCE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/graph.h"

namespace smelt {

// The interpreter's value of a node and, for each element, an f64 *radius*: how far from it the
// numerical promises let compiled code be.
//
// A radius of 0 asks for an equal value, though zeros may differ in sign and NaNs in payload. An
// infinite one allows anything: a rounding upstream could have tipped a comparison, say.
struct Reference {
  Tensor value;
  Tensor radius;
};

// One for each output.
absl::StatusOr<std::vector<Reference>> References(const Graph& graph,
                                                  absl::Span<const TensorView> inputs);

// The same for a graph of any size. Large products are summed in plain f64. Each output from
// `first_cut` on is a *cut*: its users start afresh from its value in `found`, so that radii do not
// grow from layer to layer.
absl::StatusOr<std::vector<Reference>> ReferencesBetweenCuts(const Graph& graph,
                                                             absl::Span<const TensorView> inputs,
                                                             absl::Span<const Tensor> found,
                                                             size_t first_cut);

// The elements whose radius is infinite.
int64_t CountUnbounded(const Reference& reference);

// Each names the first element that is wrong, or gives an empty string.
std::string FindMismatch(const Reference& expected, const TensorView& actual);
// Any NaN counts as any other.
std::string FindBitMismatch(const TensorView& expected, const TensorView& actual);

}  // namespace smelt

#endif  // SMELT_IR_TOLERANCE_REFERENCE_H_
