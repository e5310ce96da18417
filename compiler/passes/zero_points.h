#ifndef SMELT_COMPILER_PASSES_ZERO_POINTS_H_
#define SMELT_COMPILER_PASSES_ZERO_POINTS_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"

namespace smelt {

// Takes the zero points out of a product of quantised values and constant weights, so that it
// multiplies unsigned by signed bytes as they lie. Integers wrap, so no result changes. It takes a
// graph with composites.
//
//   (a - p) @ (w - q)   =>   a @ w - p * sum(w, rows) - q * sum(a - p, columns)
absl::StatusOr<Graph> MoveZeroPoints(Graph graph);

}  // namespace smelt

#endif  // SMELT_COMPILER_PASSES_ZERO_POINTS_H_
