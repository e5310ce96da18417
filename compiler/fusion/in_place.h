#ifndef SMELT_COMPILER_FUSION_IN_PLACE_H_
#define SMELT_COMPILER_FUSION_IN_PLACE_H_

#include "compiler/fusion/fusion.h"
#include "ir/graph.h"

namespace smelt {

// Makes it safe for an aliased output to share its input's buffer. The kernel that writes it waits
// for the input's other readers. Only if it cannot, or if it reads elements that it has already
// overwritten, does it write to a temporary that a last kernel copies.
void AllowUpdatesInPlace(const Graph& graph, FusedGraph& fused);

}  // namespace smelt

#endif  // SMELT_COMPILER_FUSION_IN_PLACE_H_
