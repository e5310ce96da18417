#include "compiler/fusion/placement.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "compiler/fusion/node_strides.h"
#include "compiler/machine.h"

namespace smelt {

Placement::Placement(const Graph& graph, const SizeGuess& guess, const Target& target)
    : graph(graph),
      guess(guess),
      target(target),
      factors(FindFactors(graph, guess, target)),
      users(CountUsers(graph)),
      cones(graph.size()) {
  homes.of_node.resize(graph.size());
}

int Placement::AddBuffer(Buffer::Kind kind, int index, NodeId id) {
  homes.buffers.push_back({kind, index, ByteSize(graph[id].type)});
  return static_cast<int>(homes.buffers.size()) - 1;
}

void Placement::Settle(NodeId id, int buffer, Layout layout) {
  homes.of_node[id] = Home{buffer, DenseStrides(graph[id].type, layout)};
  const bool reduces = graph[id].op.kind() == OpKind::kReduce;
  cones[id] = {
      .load_cost = 1,
      .has_load = true,
      .has_full_load = true,
      .whole_loads = 1,
      .follows_reduction = reduces,
      .follows_product = reduces && factors.is_packed[graph[id].operands.front()],
      .follows_weights = reduces && factors.weight_columns[graph[id].operands.front()] > 0};
}

void Placement::Anchor(NodeId id) {
  if (!homes.of_node[id]) Settle(id, AddBuffer(Buffer::Kind::kTemporary, 0, id));
}

void Placement::CopyInput(NodeId id) {
  if (homes.originals.contains(id)) return;
  homes.originals[id] = *std::exchange(homes.of_node[id], std::nullopt);
  Anchor(id);
}

void Placement::RenewCone(NodeId id) {
  cones[id] = ConeOf(graph, graph[id], cones);
  if (GathersLanes(graph[id])) cones[id].cost += tuning::kScatteredLoadCost;
}

bool Placement::LiesAs(NodeId id, const std::vector<Dim>& strides) const {
  const std::optional<Home>& home = homes.of_node[id];
  for (size_t axis = 0; home && axis < strides.size(); ++axis) {
    if (graph[id].type.shape[axis] != 1 && home->strides[axis] != strides[axis]) return false;
  }
  return home.has_value();
}

void Placement::Rehouse(NodeId id, std::vector<Dim> strides) {
  if (LiesAs(id, strides)) return;
  homes.of_node[id].reset();
  Anchor(id);
  homes.of_node[id]->strides = std::move(strides);
}

std::optional<int64_t> Placement::KnownContiguousAxis(NodeId id) const {
  const std::optional<std::vector<double>> distances = AxisDistances(graph, homes, guess, id);
  if (!distances) return std::nullopt;
  return std::ranges::min_element(*distances, {},
                                  [](double own) { return own > 0 ? own : HUGE_VAL; }) -
         distances->begin();
}

int64_t Placement::ContiguousAxis(NodeId id) const {
  return KnownContiguousAxis(id).value_or(graph[id].type.rank() - 1);
}

bool Placement::GathersLanes(const Node& node) const {
  return node.op == OpKind::kGather &&
         node.attributes.Get<int64_t>(Attr::kAxis) == ContiguousAxis(node.operands.front());
}

bool Placement::IsLargeOnCpu(NodeId id) const {
  return target.device == Device::kCpu &&
         ElementCount(graph[id].type.shape).constant().value_or(INT64_MAX) >=
             target.machine.thresholds.small_kernel;
}

bool Placement::IsScalarWork(NodeId id) const { return ElementCount(graph[id].type.shape) == 1; }

}  // namespace smelt
