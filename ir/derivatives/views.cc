#include <cstdint>
#include <limits>

#include "ir/derivatives/rules.h"
#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"

namespace smelt::formula {
namespace {

int64_t AxisOf(const Edge& edge) { return edge.node.attribute<int64_t>(Attr::kAxis); }

// A scatter of one update to each line, as a select: that fuses, where a scatter is stored.
NodeRef PlaceOne(NodeRef updates, NodeRef indices, int64_t axis, const Dim& size) {
  constexpr int64_t kMostI32 = std::numeric_limits<int32_t>::max();
  const DType dtype = size.constant().value_or(kMostI32) < kMostI32 ? DType::kI32 : DType::kI64;
  const NodeRef places = Positions(updates.maker(), dtype, updates.rank(), axis, size);
  // This wraps a negative index, and reports a bad one.
  const NodeRef chosen = TakeAlongAxis(places, indices, axis);
  return Where(Apply(ElementOp::kEq, places, chosen), updates, 0);
}

// The updates, added into zeros that have `size` along `axis`.
NodeRef ScatterAdd(NodeRef updates, NodeRef indices, int64_t axis, const Dim& size) {
  if (updates.shape()[axis] == 1) return PlaceOne(updates, indices, axis, size);
  return Scatter(ScatterKind::kAdd, updates, indices, axis, size);
}

NodeRef PadWithZeros(NodeRef x, int64_t axis, const Dim& before, const Dim& size) {
  const auto zeros = [&](const Dim& length) {
    Shape shape = x.shape();
    shape[axis] = length;
    return BroadcastTo(Number(x, 0), shape);
  };
  return x.maker().Add(OpKind::kConcat, {zeros(before), x, zeros(size - before - x.shape()[axis])},
                       {{Attr::kAxis, axis}});
}

}  // namespace

NodeRef FullAdjoint(const Edge& edge) { return BroadcastTo(edge.adjoint, edge.node.shape()); }

NodeRef ThroughReshape(const Edge& edge) {
  return Reshape(FullAdjoint(edge), edge.operand().shape());
}

NodeRef ThroughTranspose(const Edge& edge) {
  const Axes perm = InversePermutation(edge.node.attribute<Axes>(Attr::kPerm));
  return edge.node.maker().Add(OpKind::kTranspose, {FullAdjoint(edge)}, {{Attr::kPerm, perm}});
}

NodeRef ThroughSlice(const Edge& edge) {
  const int64_t axis = AxisOf(edge);
  const auto start = edge.node.attribute<Dim>(Attr::kStart);
  const auto length = edge.node.attribute<Dim>(Attr::kLength);
  const auto step = edge.node.attribute<int64_t>(Attr::kStep);
  const Dim size = edge.operand().shape()[axis];
  if (length == 0) return Number(edge.adjoint, 0);
  const NodeRef g = FullAdjoint(edge);
  if (step == 1) return PadWithZeros(g, axis, start, size);
  if (step == -1) {
    return PadWithZeros(Slice(g, axis, length - 1, length, -1), axis, start - length + 1, size);
  }
  NodeMaker& maker = g.maker();
  const NodeRef counts = Positions(maker, DType::kI64, g.rank(), axis, length);
  const NodeRef offsets = counts * Constant(maker, DType::kI64, step);
  // An empty slice may start at -1, which is not a size.
  return ScatterAdd(g, offsets + Size(maker, Max(start, 0), DType::kI64), axis, size);
}

NodeRef ThroughGather(const Edge& edge) {
  const int64_t axis = AxisOf(edge);
  const NodeRef indices = edge.node.operand(1);
  Shape shape = edge.operand().shape();
  const Dim size = shape[axis];
  shape[axis] = ElementCount(indices.shape());
  const NodeRef updates = Reshape(FullAdjoint(edge), shape);
  return ScatterAdd(updates, Reshape(indices, Line(updates.rank(), axis, shape[axis])), axis, size);
}

NodeRef ThroughTakeAlongAxis(const Edge& edge) {
  const int64_t axis = AxisOf(edge);
  const NodeRef scattered =
      ScatterAdd(FullAdjoint(edge), edge.node.operand(1), axis, edge.operand().shape()[axis]);
  return SumToOperand(edge, scattered, scattered.shape());
}

NodeRef ThroughScatter(const Edge& edge) {
  const int64_t axis = AxisOf(edge);
  const NodeRef indices = edge.node.operand(1);
  if (edge.node.op() == ScatterKind::kAdd) return TakeAlongAxis(FullAdjoint(edge), indices, axis);
  // Equal extremes share it.
  const NodeRef wins =
      Apply(ElementOp::kEq, edge.operand(), TakeAlongAxis(edge.node, indices, axis));
  const NodeRef winners =
      ScatterAdd(CastTo(wins, edge.adjoint.dtype()), indices, axis, edge.node.shape()[axis]);
  return Where(wins, TakeAlongAxis(edge.adjoint / winners, indices, axis), 0);
}

NodeRef ThroughSort(const Edge& edge) {
  const Attributes attributes = edge.node.node().attributes;
  const NodeRef indices = edge.node.maker().Add(SortKind::kIndices, {edge.operand()}, attributes);
  return ScatterAdd(FullAdjoint(edge), indices, AxisOf(edge), edge.operand().shape()[AxisOf(edge)]);
}

}  // namespace smelt::formula
