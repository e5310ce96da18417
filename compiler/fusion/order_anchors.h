// The anchors that are there for the order in which elements lie in memory.

#ifndef SMELT_COMPILER_FUSION_ORDER_ANCHORS_H_
#define SMELT_COMPILER_FUSION_ORDER_ANCHORS_H_

#include "compiler/fusion/placement.h"

namespace smelt {

// Stores the parts of a reduction's operand that it would read against their order.
void AnchorBelowReduction(Placement& placement, NodeId operand);

// For a gather whose results are all stored. Each element of a row that it picks from a
// column-major input takes a cache line of its own. So if it picks many, the input is first copied
// to row-major.
void CopyShuffledInput(Placement& placement, const Node& gather);

// For each node, whether its users would read it as quickly with its axes in any other order.
std::vector<bool> FindOrderFree(const Placement& placement);

// Anchors such a node in the order in which its operand lies, so that nothing is transposed.
void AnchorInOrderOfOperand(Placement& placement, NodeId id);

// The runtime sorts lines that lie one after another. These place a sort's result and its operand.
void PlaceSorted(Placement& placement, NodeId id);
void PlaceUnsorted(Placement& placement, NodeId sort);

// For a concat that is written in parts. Narrow ones along the last axis would each write a little
// of every cache line. So they lie one after another, and a user transposes them.
void PlaceNarrowParts(Placement& placement, NodeId id);

// For a scan whose results a user stores row-major. A scan has no strips. So it keeps the order of
// its operand's memory, and that user transposes.
void PlaceScanIfTransposed(Placement& placement, NodeId id);

}  // namespace smelt

#endif  // SMELT_COMPILER_FUSION_ORDER_ANCHORS_H_
