#include <optional>
#include <string>

#include "ir/composites/definitions.h"
#include "ir/rewrite/formula.h"
#include "ir/rewrite/slices.h"
#include "ir/shapes/axes.h"

namespace smelt::formula {
namespace {

// As in x[arange(n), labels], one of two lists of indices may count along its whole axis. The other
// then picks one element from each line.
std::optional<NodeRef> OneOfEachLine(const NodeRefs& operands, int64_t axis) {
  const NodeRef data = operands[0];
  if (operands.size() != 3 || operands[1].rank() != 1 || operands[1].shape() != operands[2].shape())
    return std::nullopt;
  for (const int64_t own : {0, 1}) {
    const Dim lines = data.shape()[axis + own];
    if (AsPlaces(operands[1 + own], 0, lines) != Places{0, lines}) continue;
    const NodeRef indices = Reshape(operands[2 - own], Line(data.rank(), axis + own, lines));
    const int64_t along = axis + 1 - own;
    return Reshape(TakeAlongAxis(data, indices, along), ReducedShape(data.shape(), {along}, false));
  }
  return std::nullopt;
}

// Nothing for "set".
std::optional<ScatterKind> CombinedBy(const Node& scatter) {
  const std::string& reduction = scatter.attributes.Get<std::string>(Attr::kReduction);
  if (reduction == "set") return std::nullopt;
  if (reduction == "sum" && scatter.type.dtype != DType::kBool) return ScatterKind::kAdd;
  return reduction == "min" ? ScatterKind::kMin : ScatterKind::kMax;
}

NodeRef Updated(NodeRef old, NodeRef update, std::optional<ScatterKind> kind) {
  if (!kind) return update;
  return CastTo(Apply(JoiningOp(ReductionOf(*kind)), Widen(old), Widen(update)), old.dtype());
}

}  // namespace

NodeRef GatherPoints(const Node& node, const NodeRefs& operands) {
  const auto axis = node.attributes.Get<int64_t>(Attr::kAxis);
  if (const std::optional<NodeRef> picked = OneOfEachLine(operands, axis)) return *picked;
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
  const std::optional<ScatterKind> kind = CombinedBy(node);
  const NodeRef data = operands[0];
  const NodeRef indices = operands[1];
  const Dim size = data.shape()[axis];
  Shape shape = data.shape();
  shape[axis] = indices.shape()[axis];
  const NodeRef updates = BroadcastTo(operands[2], shape);

  // In these two cases no updates meet, so they need no table.
  if (shape[axis] == 1)
    return Where(IsAtIndex(indices, axis, size), Updated(data, updates, kind), data);
  if (const std::optional<Places> places = AsPlaces(indices, axis, size)) {
    const NodeRef old = Slice(data, axis, places->start, places->length, places->step);
    return WithSlice(data, Updated(old, updates, kind), axis, places->start, places->step);
  }

  if (!kind) {
    // The last update to an element wins.
    const NodeRef positions = BroadcastTo(PositionsIn(indices, axis), indices.shape());
    const NodeRef winner = Scatter(ScatterKind::kMax, positions, indices, axis, size);
    const bool may_be_empty = !(shape[axis] - 1).IsNonNegative();
    const NodeRef choices = may_be_empty ? Pad(updates, {axis}, {0}, {1}, int64_t{0}) : updates;
    const NodeRef chosen = TakeAlongAxis(choices, Apply(ElementOp::kMaximum, winner, 0), axis);
    return Where(Apply(ElementOp::kGe, winner, 0), chosen, data);
  }
  return Updated(data, Scatter(*kind, Widen(updates), indices, axis, size), kind);
}

}  // namespace smelt::formula
