#ifndef SMELT_COMPILER_PASSES_SIMPLIFY_H_
#define SMELT_COMPILER_PASSES_SIMPLIFY_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"

namespace smelt {

// Shares equal nodes, drops dead ones and those that change nothing, folds small constants where
// that is exact, and moves broadcasts towards the outputs so that less is computed.
//
//   a = exp(broadcast_to(x)); b = exp(x) * 1   =>   b = exp(x); a = broadcast_to(b)
//
// It drops `stop_gradient`, so gradients must have been taken.
absl::StatusOr<Graph> Simplify(const Graph& graph);

}  // namespace smelt

#endif  // SMELT_COMPILER_PASSES_SIMPLIFY_H_
