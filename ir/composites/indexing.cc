#include <string>

#include "ir/composites/definitions.h"
#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"

namespace smelt::formula {

NodeRef GatherPoints(const Node& node, const NodeRefs& operands) {
  const auto axis = node.attributes.Get<int64_t>(Attr::kAxis);
  NodeMaker& maker = operands[0].maker();
  Shape shape = operands[0].shape();
  std::optional<NodeRef> flat;
  Dim count = 1;
  for (size_t i = 1; i < operands.size(); ++i) {
    const Dim size = shape[axis];
    // This wraps a negative index, and reports a bad one.
    const NodeRef index = Take(Positions(maker, DType::kI64, 1, 0, size), operands[i], 0);
    flat = flat ? (*flat * Size(maker, size, DType::kI64)) + index : index;
    count *= size;
    shape.erase(shape.begin() + axis);
  }
  shape.insert(shape.begin() + axis, count);
  return Take(Reshape(operands[0], shape), *flat, axis);
}

NodeRef ScatterInto(const Node& node, const NodeRefs& operands) {
  const auto axis = node.attributes.Get<int64_t>(Attr::kAxis);
  const std::string& reduction = node.attributes.Get<std::string>(Attr::kReduction);
  const NodeRef data = operands[0];
  const NodeRef indices = operands[1];
  const Dim size = data.shape()[axis];
  Shape shape = data.shape();
  shape[axis] = indices.shape()[axis];
  const NodeRef updates = BroadcastTo(operands[2], shape);

  if (reduction == "set") {
    // The last update to an element wins.
    const NodeRef positions = BroadcastTo(PositionsIn(indices, axis), indices.shape());
    const NodeRef winner = Scatter(ScatterKind::kMax, positions, indices, axis, size);
    const bool may_be_empty = !(shape[axis] - 1).IsNonNegative();
    const NodeRef choices = may_be_empty ? Pad(updates, {axis}, {0}, {1}, int64_t{0}) : updates;
    const NodeRef chosen = TakeAlongAxis(choices, Apply(ElementOp::kMaximum, winner, 0), axis);
    return Where(Apply(ElementOp::kGe, winner, 0), chosen, data);
  }
  ScatterKind kind = reduction == "min" ? ScatterKind::kMin : ScatterKind::kMax;
  if (reduction == "sum" && data.dtype() != DType::kBool) kind = ScatterKind::kAdd;
  const NodeRef combined = Scatter(kind, Widen(updates), indices, axis, size);
  return Apply(JoiningOp(ReductionOf(kind)), Widen(data), combined);
}

}  // namespace smelt::formula
