#ifndef SMELT_COMPILER_PASSES_CHANNELS_LAST_H_
#define SMELT_COMPILER_PASSES_CHANNELS_LAST_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"

namespace smelt {

// Runs convolutions, and the work between them, on tensors whose channels are contiguous. Each
// becomes a product with a row for every place of its result.
//
// It takes a graph with composites. One with a gradient stays as it is, since that of a gather is
// slower than that of a window.
absl::StatusOr<Graph> WithChannelsLast(Graph graph);

}  // namespace smelt

#endif  // SMELT_COMPILER_PASSES_CHANNELS_LAST_H_
