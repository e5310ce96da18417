#ifndef SMELT_COMPILER_STREAMING_VERSION_1_H_
#define SMELT_COMPILER_STREAMING_VERSION_1_H_

#include "ir/graph.h"

namespace smelt {

// Whether the graph is sure to have the nodes and sizes that its file gave when saved states were
// in version 1. If not, such a state's fingerprint cannot be worked out again.
bool IsAsInVersion1(const Graph& graph);

}  // namespace smelt

#endif  // SMELT_COMPILER_STREAMING_VERSION_1_H_
