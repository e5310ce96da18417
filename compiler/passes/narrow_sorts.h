#ifndef SMELT_COMPILER_PASSES_NARROW_SORTS_H_
#define SMELT_COMPILER_PASSES_NARROW_SORTS_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"

namespace smelt {

// Lets a sort of which only slices are used find just those places. Selecting them takes linear
// time, and a few at either end need only a reducer.
//
//   s = argsort(x); y = s[:10]   =>   y = argsort(x, start=0, length=10)
absl::StatusOr<Graph> NarrowSorts(const Graph& graph);

}  // namespace smelt

#endif  // SMELT_COMPILER_PASSES_NARROW_SORTS_H_
