#ifndef SMELT_COMPILER_STREAMING_VERSION_1_H_
#define SMELT_COMPILER_STREAMING_VERSION_1_H_

#include "ir/graph.h"

namespace smelt {

// Whether the graph is sure to have the nodes and sizes that its file gave when saved states were
// in version 1. If not, such a state's fingerprint cannot be worked out again.
bool IsAsInVersion1(const Graph& graph);

// Whether the node is a copy in a traced Python function, which then made no node.
bool IsTracedCopy(const Graph& graph, const Node& node);

}  // namespace smelt

#endif  // SMELT_COMPILER_STREAMING_VERSION_1_H_
