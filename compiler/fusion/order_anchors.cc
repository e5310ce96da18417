#include "compiler/fusion/order_anchors.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "compiler/fusion/node_strides.h"
#include "compiler/fusion/reshape_groups.h"
#include "compiler/kernel/views.h"
#include "compiler/machine.h"
#include "ir/shapes/axes.h"

namespace smelt {
namespace {

// Those of a tensor whose lines along `axis` lie one after another.
std::vector<Dim> StridesWithAxisLast(const TensorType& type, int64_t axis) {
  Axes order = OtherAxes({axis}, type.rank());
  order.push_back(axis);
  return DenseStrides(type, order);
}

// Its long axes by their distances, slowest first. None if one repeats its elements.
std::optional<std::vector<int>> OrderInMemory(const Shape& shape,
                                              const std::vector<double>& distances) {
  std::vector<int> axes = LongAxes(shape);
  if (std::ranges::any_of(axes, [&](int axis) { return distances[axis] == 0; }))
    return std::nullopt;
  std::ranges::stable_sort(axes, std::greater<>(), [&](int axis) { return distances[axis]; });
  return axes;
}

std::vector<Dim> StridesInOrder(const TensorType& type, const std::vector<int>& order) {
  const std::vector<Dim> ordered = DenseStrides(type, Axes(order.begin(), order.end()));
  std::vector<Dim> strides = DenseStrides(type, Layout::kRowMajor);
  for (const int axis : order) strides[axis] = ordered[axis];
  return strides;
}

// Whether a scan can store row-major results as it goes: if its last axes lie together, or only one
// short axis is out of place. The last axis may be that one only if the scan runs along it, over
// whole planes.
bool IsNearlyRowMajor(const Placement& placement, const Node& scan,
                      const std::vector<int>& in_memory) {
  const Shape& shape = scan.type.shape;
  const std::vector<int> axes = LongAxes(shape);
  if (in_memory == axes) return true;
  double run = 1;
  for (size_t i = axes.size() - 1; axes[i] == in_memory[i]; --i)
    run *= placement.guess(shape[axes[i]]);
  const bool runs_over_planes =
      in_memory.front() == axes.back() && axes.back() == scan.attributes.Get<int64_t>(Attr::kAxis);
  const auto is_only_misfit = [&](int axis) {
    std::vector<int> others = in_memory;
    std::erase(others, axis);
    return placement.guess(shape[axis]) < tuning::kHalfSide && std::ranges::is_sorted(others) &&
           (axis != axes.back() || runs_over_planes);
  };
  return run >= tuning::kMinExtent || std::ranges::any_of(axes, is_only_misfit);
}

// A reduction of windows along the contiguous axis would store each lane on its own, unless it
// has strips. It has none if it rolls, or if its results' rows do not fill a vector.
void CopyWindowedLines(Placement& placement, NodeId id, bool has_weights = false) {
  const Graph& graph = placement.graph;
  const Node& node = graph[id];
  if (placement.homes.of_node[id]) return;
  if (node.op.kind() == OpKind::kElementwise) {
    const auto is_whole = [&](NodeId operand) {
      return graph[operand].type.shape == node.type.shape;
    };
    has_weights |= std::ranges::any_of(node.operands, [&](NodeId operand) {
      return !is_whole(operand) && !placement.IsScalarWork(operand);
    });
    for (const NodeId operand : DataOperands(node)) {
      if (is_whole(operand)) CopyWindowedLines(placement, operand, has_weights);
    }
  }
  if (node.op != OpKind::kWindow) return;
  const NodeId lines = node.operands.front();
  const Shape& shape = graph[lines].type.shape;
  const int64_t along = placement.ContiguousAxis(lines);
  const Attributes& own = node.attributes;
  const bool slides_along = own.Get<Axes>(Attr::kAxes) == Axes{along} &&
                            own.Get<Axes>(Attr::kSteps) == own.Get<Axes>(Attr::kDilations);
  if (!slides_along || along + 1 == std::ssize(shape) || shape.back() == 1) return;
  const bool rolls = !has_weights && placement.guess(node.type.shape.back()) >=
                                         placement.target.machine.thresholds.rolling_width;
  if (!rolls && placement.guess(shape.back()) >= tuning::kWideSide) return;
  if (graph[lines].op == OpKind::kInput) return placement.CopyInput(lines);
  placement.Anchor(lines);
}

// Whether two operands of the node lie in different orders, each with more runs of memory than a
// reduction weaves or transposes.
bool CrossesOrders(const Placement& placement, const Node& node) {
  std::optional<int64_t> first;
  const auto is_wide = [&](int64_t axis) {
    return placement.guess(node.type.shape[axis]) > tuning::kWideSide;
  };
  return std::ranges::any_of(node.operands, [&](NodeId operand) {
    if (placement.graph[operand].type.shape != node.type.shape) return false;
    const std::optional<int64_t> own = placement.KnownContiguousAxis(operand);
    if (!first) first = own;
    return own && own != first && is_wide(*own) && is_wide(*first);
  });
}

// A reduction of long rows has no strips, and would gather one of two such operands element by
// element.
void AnchorCrossings(Placement& placement, NodeId id) {
  const Graph& graph = placement.graph;
  const Node& node = graph[id];
  if (placement.homes.of_node[id] || node.op.kind() != OpKind::kElementwise) return;
  for (const NodeId operand : DataOperands(node)) {
    if (graph[operand].type.shape == node.type.shape) AnchorCrossings(placement, operand);
  }
  placement.RenewCone(id);
  if (CrossesOrders(placement, node)) placement.Anchor(id);
}

// Perhaps with gaps. Windows and broadcasts are not: their copies may be far larger than they are.
bool IsColumnMajor(const TensorType& type, const std::vector<Dim>& strides) {
  Dim covered = ByteSize(type.dtype);
  for (const int axis : LongAxes(type.shape)) {
    if (!(strides[axis] - covered).IsNonNegative()) return false;
    covered = strides[axis] * type.shape[axis];
  }
  return true;
}

}  // namespace

void AnchorBelowReduction(Placement& placement, NodeId operand) {
  if (!placement.IsLargeOnCpu(operand)) return;
  AnchorCrossings(placement, operand);
  CopyWindowedLines(placement, operand);
}

void CopyShuffledInput(Placement& placement, const Node& gather) {
  const Graph& graph = placement.graph;
  const NodeId table = gather.operands.front();
  const TensorType& type = graph[table].type;
  const auto axis = gather.attributes.Get<int64_t>(Attr::kAxis);
  const bool stays_in_cache = ByteSize(type).constant().value_or(INT64_MAX) <=
                              placement.target.machine.thresholds.cached_bytes;
  if (placement.target.device != Device::kCpu || graph[table].op != OpKind::kInput ||
      stays_in_cache || !placement.GathersLanes(gather) ||
      !IsColumnMajor(type, placement.homes.of_node[table]->strides))
    return;
  const Dim row = ElementCount(SizesOf(type.shape, AxisRange(axis + 1, type.rank())));
  const Dim picks = ElementCount(graph[gather.operands.back()].type.shape);
  // A guess would not do: a few picks must not pay for a copy of a huge table.
  const bool picks_many = ((picks * tuning::kMostRowsPerPick) - type.shape[axis]).IsNonNegative();
  if (picks_many && placement.guess(row) >= tuning::kMinExtent) placement.CopyInput(table);
}

std::vector<bool> FindOrderFree(const Placement& placement) {
  const Graph& graph = placement.graph;
  std::vector<bool> is_free(graph.size(), true);
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    const Node& node = graph[id];
    if (placement.users[id] == 0) continue;
    const bool passes_order =
        node.op.kind() == OpKind::kElementwise || node.op == OpKind::kTranspose ||
        node.op == OpKind::kSlice || node.op == OpKind::kBroadcastTo ||
        node.op == OpKind::kConcat || node.op == OpKind::kPad ||
        (node.op == OpKind::kReshape &&
         std::ranges::all_of(
             ReshapeGroups(graph[node.operands.front()].type.shape, node.type.shape),
             [](const ReshapeGroup& group) { return group.from.size() <= 1; }));
    if (node.op.kind() == OpKind::kReduce ||
        (passes_order && is_free[id] && !placement.factors.is_packed[id]))
      continue;
    for (const NodeId operand : DataOperands(node)) is_free[operand] = false;
  }
  return is_free;
}

void AnchorInOrderOfOperand(Placement& placement, NodeId id) {
  const Graph& graph = placement.graph;
  const Node& node = graph[id];
  const bool reduces = node.op.kind() == OpKind::kReduce;
  const NodeId source = reduces ? node.operands.front() : id;
  std::optional<std::vector<double>> distances =
      AxisDistances(graph, placement.homes, placement.guess, source);
  placement.Anchor(id);
  if (!distances || placement.target.device != Device::kCpu || placement.factors.is_packed[source])
    return;
  // A reduction that keeps no dims drops those of its axes.
  if (std::ssize(*distances) != node.type.rank()) {
    for (const int64_t axis : node.attributes.Get<Axes>(Attr::kAxes)) (*distances)[axis] = -1;
    std::erase(*distances, -1);
  }
  if (const auto order = OrderInMemory(node.type.shape, *distances))
    placement.homes.of_node[id]->strides = StridesInOrder(node.type, *order);
}

void PlaceSorted(Placement& placement, NodeId id) {
  const Graph& graph = placement.graph;
  placement.Rehouse(
      id, StridesWithAxisLast(graph[id].type, graph[id].attributes.Get<int64_t>(Attr::kAxis)));
}

// A copy also turns each true bool into 1.
void PlaceUnsorted(Placement& placement, NodeId sort) {
  const Graph& graph = placement.graph;
  const NodeId id = graph[sort].operands.front();
  std::vector<Dim> strides =
      StridesWithAxisLast(graph[id].type, graph[sort].attributes.Get<int64_t>(Attr::kAxis));
  const bool is_ready = placement.LiesAs(id, strides) && graph[id].type.dtype != DType::kBool;
  placement.homes.unsorted[sort] = {is_ready ? placement.homes.of_node[id]->buffer
                                             : placement.AddBuffer(Buffer::Kind::kTemporary, 0, id),
                                    std::move(strides)};
}

void PlaceNarrowParts(Placement& placement, NodeId id) {
  const Node& node = placement.graph[id];
  const auto axis = node.attributes.Get<int64_t>(Attr::kAxis);
  const Shape& shape = node.type.shape;
  const auto elements = [&](int64_t first, int64_t end) {
    return placement.guess(ElementCount(SizesOf(shape, AxisRange(first, end))));
  };
  const double run = elements(axis, node.type.rank()) / static_cast<double>(node.operands.size());
  const bool is_transposed_anyway =
      placement.KnownContiguousAxis(node.operands.front()).value_or(axis) < axis;
  if (!placement.IsLargeOnCpu(id) || elements(0, axis) < tuning::kLongTransposedSide ||
      run >= (is_transposed_anyway ? tuning::kHalfSide : 2))
    return;
  Axes order = OtherAxes({axis}, node.type.rank());
  order.insert(order.begin(), axis);
  placement.Rehouse(id, DenseStrides(node.type, order));
}

void PlaceScanIfTransposed(Placement& placement, NodeId id) {
  const Graph& graph = placement.graph;
  const TensorType& type = graph[id].type;
  const std::optional<std::vector<double>> distances =
      AxisDistances(graph, placement.homes, placement.guess, graph[id].operands.front());
  if (!distances || !placement.IsLargeOnCpu(id)) return;
  const std::optional<std::vector<int>> order = OrderInMemory(type.shape, *distances);
  if (order && !IsNearlyRowMajor(placement, graph[id], *order))
    placement.Rehouse(id, StridesInOrder(type, *order));
}

}  // namespace smelt
