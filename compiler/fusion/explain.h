#ifndef SMELT_COMPILER_FUSION_EXPLAIN_H_
#define SMELT_COMPILER_FUSION_EXPLAIN_H_

#include "compiler/explanation.h"
#include "compiler/fusion/fusion.h"

namespace smelt {

// All of an explanation but its phases. `graph` is the one that was fused.
Explanation Explain(const Graph& graph, const FusedGraph& fused);

}  // namespace smelt

#endif  // SMELT_COMPILER_FUSION_EXPLAIN_H_
