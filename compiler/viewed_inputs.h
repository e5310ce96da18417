#ifndef SMELT_COMPILER_VIEWED_INPUTS_H_
#define SMELT_COMPILER_VIEWED_INPUTS_H_

#include <vector>

#include "compiler/fusion/fusion.h"
#include "compiler/kernel/views.h"

namespace smelt {

// The dense inputs whose copy would take a good part of a run, and whose kernels could all do
// without. Variants for others would only lengthen the compilation.
std::vector<DenseInput> InputsWorthViews(const Graph& graph, const FusedGraph& fused,
                                         const Target& target, const SizeGuess& guess);

}  // namespace smelt

#endif  // SMELT_COMPILER_VIEWED_INPUTS_H_
