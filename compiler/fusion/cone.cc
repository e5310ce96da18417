#include "compiler/fusion/cone.h"

#include "compiler/fusion/homes.h"
#include "compiler/machine.h"

namespace smelt {

std::optional<Scans> OwnScan(const Node& node) {
  if (node.op.kind() != OpKind::kScan) return std::nullopt;
  return Scans{node.attributes.Get<int64_t>(Attr::kAxis), node.attributes.Holds(Attr::kReverse), 1};
}

Cone ConeOf(const Graph& graph, const Node& node, absl::Span<const Cone> cones) {
  Cone cone{.cost = Info(node.op).cost, .nodes = 1, .checks_indices = IsIndexing(node.op)};
  // These read one operand in several places, and so compute it anew for each.
  const bool repeats_work = node.op == OpKind::kConcat || IsIndexing(node.op);
  const bool is_elementwise = node.op.kind() == OpKind::kElementwise;
  for (NodeId operand : repeats_work ? node.operands : DataOperands(node)) {
    const Cone& below = cones[operand];
    const bool is_full = ElementCount(graph[operand].type.shape) == ElementCount(node.type.shape);
    // A scalar is computed once, ahead of all loops.
    if (is_full || ElementCount(graph[operand].type.shape) != 1) cone.cost += below.cost;
    cone.nodes += below.nodes;
    cone.load_cost += below.load_cost + (node.op == OpKind::kConcat ? tuning::kConcatPartCost : 0);
    cone.checks_indices |= below.checks_indices;
    cone.has_load |= below.has_load;
    cone.has_full_load |=
        below.has_full_load && (is_full || (!is_elementwise && node.op != OpKind::kBroadcastTo));
    cone.whole_loads += is_full && is_elementwise ? below.whole_loads : 0;
    cone.follows_reduction |= below.follows_reduction && is_full && is_elementwise;
    cone.follows_product |= below.follows_product && is_full && is_elementwise;
    cone.follows_weights |= below.follows_weights && is_full && is_elementwise;
    if (below.scans && (!cone.scans || below.scans->depth > cone.scans->depth))
      cone.scans = below.scans;
  }
  if (std::optional<Scans> own = OwnScan(node)) {
    own->depth += cone.scans ? cone.scans->depth : 0;
    cone.scans = own;
  }
  if (node.op == OpKind::kPad) {
    // It reads its operand anew at the border, unless that is a constant.
    cone.nodes *= node.attributes.Has(Attr::kFill) ? 1 : 2;
    ++cone.load_cost;
  }
  return cone;
}

}  // namespace smelt
