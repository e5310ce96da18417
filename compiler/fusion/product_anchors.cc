#include "compiler/fusion/product_anchors.h"

#include <algorithm>

#include "compiler/machine.h"

namespace smelt {
namespace {

// Work on a reduction's results is best done as they are made.
void AnchorEpilogues(Placement& placement, NodeId id) {
  if (placement.homes.of_node[id] || placement.cones[id].cost == 0) return;
  if (placement.cones[id].follows_reduction && !placement.IsScalarWork(id))
    return placement.Anchor(id);
  for (NodeId operand : DataOperands(placement.graph[id])) AnchorEpilogues(placement, operand);
  placement.RenewCone(id);
}

void AnchorActivation(Placement& placement, NodeId id, bool is_reread) {
  const Graph& graph = placement.graph;
  for (; !placement.homes.of_node[id] && IsView(graph[id].op); id = graph[id].operands.front())
    is_reread |= placement.users[id] > 1;
  if ((is_reread || placement.users[id] > 1) && !placement.factors.is_fixed[id] &&
      IsFloat(graph[id].type.dtype) &&
      (graph[id].op.kind() == OpKind::kElementwise || graph[id].op == OpKind::kConcat) &&
      !placement.homes.of_node[id])
    placement.Anchor(id);
}

// Views add no work, so after an anchor below them they have its cone.
void RenewViews(Placement& placement, NodeId id) {
  const Graph& graph = placement.graph;
  if (placement.homes.of_node[id] || !IsView(graph[id].op)) return;
  RenewViews(placement, graph[id].operands.front());
  placement.RenewCone(id);
}

}  // namespace

void AnchorActivations(Placement& placement, NodeId id) {
  const Graph& graph = placement.graph;
  const Node& node = graph[id];
  const auto is_whole = [&](NodeId operand) {
    return graph[operand].type.shape == node.type.shape;
  };
  const bool is_epilogue = node.op.kind() == OpKind::kElementwise &&
                           std::ranges::any_of(node.operands, [&](NodeId operand) {
                             return placement.cones[operand].follows_weights && is_whole(operand);
                           });
  for (NodeId operand : DataOperands(node)) {
    if (placement.factors.weight_columns[id] > 0) {
      AnchorActivation(placement, operand,
                       placement.factors.weight_columns[id] > tuning::kMostRecopiedColumns);
    } else if (is_epilogue && is_whole(operand) && !placement.cones[operand].follows_weights) {
      AnchorActivation(placement, operand, /*is_reread=*/false);
    }
    RenewViews(placement, operand);
  }
}

void AnchorBelowSide(Placement& placement, NodeId side) {
  AnchorEpilogues(placement, side);
  if (placement.cones[side].cost > tuning::kMaxPackedCost) placement.Anchor(side);
}

bool HelpsProducts(const Placement& placement, NodeId id) {
  const Node& node = placement.graph[id];
  const Cone& cone = placement.cones[id];
  // A loss that picks from each row of logits can then join their kernel, whatever sums it later.
  const bool picks_from_product =
      node.op == OpKind::kTakeAlongAxis && placement.cones[node.operands.front()].follows_product;
  // Otherwise each layer of a residual network would read the results of all before it.
  const bool sums_layers = placement.users[id] > 1 && cone.follows_weights && cone.whole_loads > 1;
  // Quantised values are best stored as bytes, which also shows that their products are small.
  const bool is_quantised = placement.factors.is_near_side[id] && IsInteger(node.type.dtype) &&
                            ByteSize(node.type.dtype) == 1 && !IsView(node.op) && cone.cost > 0 &&
                            !placement.IsScalarWork(id) && !placement.factors.is_fixed[id];
  return picks_from_product || sums_layers || is_quantised;
}

bool IsLookupInSharedTable(const Placement& placement, const Node& node) {
  const Graph& graph = placement.graph;
  if (node.op != OpKind::kGather || node.attributes.Get<int64_t>(Attr::kAxis) != 0) return false;
  const NodeId table = node.operands.front();
  return placement.factors.is_near_side[table] && graph[table].op == OpKind::kConstant &&
         ByteSize(graph[table].type).constant() >= tuning::kSharedTableBytes;
}

}  // namespace smelt
