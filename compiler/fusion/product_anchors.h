// The anchors around large products of matrices.

#ifndef SMELT_COMPILER_FUSION_PRODUCT_ANCHORS_H_
#define SMELT_COMPILER_FUSION_PRODUCT_ANCHORS_H_

#include "compiler/fusion/placement.h"

namespace smelt {

// A value between two layers of a model is stored once. Recomputed, it would be copied anew for
// each tile of weights, and its gathers and broadcasts would keep the rows' axes apart. This
// anchors those among a node's operands.
void AnchorActivations(Placement& placement, NodeId id);

// Leaves only cheap work to be done as the side is packed.
void AnchorBelowSide(Placement& placement, NodeId side);

// Whether the products before or after it gain if it is an anchor. Its cone must be current.
bool HelpsProducts(const Placement& placement, NodeId id);

// As in a language model whose embeddings are also the weights of its last layer.
bool IsLookupInSharedTable(const Placement& placement, const Node& node);

}  // namespace smelt

#endif  // SMELT_COMPILER_FUSION_PRODUCT_ANCHORS_H_
