#ifndef SMELT_COMPILER_PASSES_PIPELINE_H_
#define SMELT_COMPILER_PASSES_PIPELINE_H_

#include "absl/status/statusor.h"
#include "compiler/interrupter.h"
#include "ir/composites/expand.h"
#include "ir/graph.h"

namespace smelt {

// Runs the graph passes in order, verifying after each. Fusion relies on what they leave:
//   - no composite but the `kept`, and no dead node but unused inputs;
//   - no symbol that `fixed_symbols` has a value for;
//   - every constant is dense and row-major, and one whose elements are all equal is a scalar;
//   - a computed node with a static size of zero is a broadcast scalar constant;
//   - no elementwise node has a broadcast_to as an operand: the broadcast comes after it.
absl::StatusOr<Graph> RunGraphPasses(const Graph& graph, const SymbolValues& fixed_symbols,
                                     CompositeTest kept = nullptr,
                                     const Interrupter& interrupter = {});

}  // namespace smelt

#endif  // SMELT_COMPILER_PASSES_PIPELINE_H_
