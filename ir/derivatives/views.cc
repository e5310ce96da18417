#include <cstdint>

#include "ir/derivatives/rules.h"
#include "ir/rewrite/formula.h"
#include "ir/rewrite/slices.h"
#include "ir/shapes/axes.h"

namespace smelt::formula {
namespace {

int64_t AxisOf(const Edge& edge) { return edge.node.attribute<int64_t>(Attr::kAxis); }

// The updates, added into zeros that have `size` along `axis`.
NodeRef ScatterAdd(NodeRef updates, NodeRef indices, int64_t axis, const Dim& size) {
  // A select fuses, where a scatter is stored.
  if (updates.shape()[axis] == 1) return Where(IsAtIndex(indices, axis, size), updates, 0);
  return Scatter(ScatterKind::kAdd, updates, indices, axis, size);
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
  if (edge.node.shape()[axis] == 0) return Number(edge.adjoint, 0);
  return AmongZeros(FullAdjoint(edge), axis, edge.operand().shape()[axis],
                    edge.node.attribute<Dim>(Attr::kStart),
                    edge.node.attribute<int64_t>(Attr::kStep));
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
