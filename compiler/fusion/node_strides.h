// What the homes below a node say about the strides with which its elements are read.

#ifndef SMELT_COMPILER_FUSION_NODE_STRIDES_H_
#define SMELT_COMPILER_FUSION_NODE_STRIDES_H_

#include <cstdint>
#include <optional>

#include "compiler/fusion/homes.h"

namespace smelt {

// For each axis, the likely bytes between neighbours in the node's first load of its own size. It
// is 0 for an axis of one element. Nothing if there is no such load, or if other views than slices
// and transposes lie between.
std::optional<std::vector<double>> AxisDistances(const Graph& graph, const Homes& homes,
                                                 const SizeGuess& guess, NodeId id);

// Whether strides can express the reshape.
bool CanInlineReshape(const Graph& graph, const Homes& homes, const Node& reshape);

}  // namespace smelt

#endif  // SMELT_COMPILER_FUSION_NODE_STRIDES_H_
