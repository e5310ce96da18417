#ifndef SMELT_IR_DERIVATIVES_DIFFERENTIATE_H_
#define SMELT_IR_DERIVATIVES_DIFFERENTIATE_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"

namespace smelt {

// Replaces each `grad` by the nodes of a backward pass. The graph must have no composites.
//
//   y = reduce_sum(exp(x)); g = grad(y, x)   =>   g = reduce_grad(1, exp(x), of=sum) * exp(x)
//
// The `grad` nodes of one (y, dy) share a pass. A pass through f16 or bf16 nodes is computed in
// f32 and rounded once, at its end. A pass through a user's own `reduce` is an error.
absl::StatusOr<Graph> Differentiate(const Graph& graph);

}  // namespace smelt

#endif  // SMELT_IR_DERIVATIVES_DIFFERENTIATE_H_
