#ifndef SMELT_COMPILER_PASSES_MERGE_REDUCTIONS_H_
#define SMELT_COMPILER_PASSES_MERGE_REDUCTIONS_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"

namespace smelt {

// Merges a reduction whose only user is another of the same kind, so the data is read once.
//
//   a = reduce_sum(x, axes=[0]); b = reduce_sum(a, axes=[1])   =>   b = reduce_sum(x, axes=[0, 2])
//
// Variance, argmax and a masked mean do not compose this way. Nor do f16 and bf16 reductions whose
// inner result is rounded.
absl::StatusOr<Graph> MergeReductions(const Graph& graph);

}  // namespace smelt

#endif  // SMELT_COMPILER_PASSES_MERGE_REDUCTIONS_H_
