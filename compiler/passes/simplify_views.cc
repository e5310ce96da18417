#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "compiler/passes/simplify_rules.h"
#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"

namespace smelt::formula {
namespace {

bool IsBroadcast(NodeRef x) { return x.op() == OpKind::kBroadcastTo; }

// The shape of what `x` broadcasts, at the rank of `x`.
Shape ThinShape(NodeRef x) { return PadToRank(Unbroadcast(x).shape(), x.rank()); }

bool IsFilledWith(NodeRef x, const Scalar& value) {
  x = Unbroadcast(x);
  if (x.op() != OpKind::kConstant || x.rank() > 0) return false;
  // The bytes tell -0 from 0.
  return std::memcmp(x.attribute<Tensor>(Attr::kValue).data,
                     Tensor::Filled(x.dtype(), {}, value).data, ByteSize(x.dtype())) == 0;
}

Axes LongAxes(const Shape& shape) {
  Axes axes = AxisRange(0, static_cast<int64_t>(shape.size()));
  std::erase_if(axes, [&](int64_t axis) { return shape[axis] == 1; });
  return axes;
}

// What the operand of broadcast `x` must be reshaped to, if the reshape can go first: when it is
// a single element, or when only axes of size 1 come and go.
std::optional<Shape> ThinReshaped(NodeRef x, const Shape& shape) {
  const Shape thin = ThinShape(x);
  if (ElementCount(thin) == 1) return Shape();
  const Axes from = LongAxes(x.shape());
  const Axes to = LongAxes(shape);
  if (SizesOf(x.shape(), from) != SizesOf(shape, to)) return std::nullopt;
  Shape reshaped(shape.size(), 1);
  for (int i = 0; i < to.size(); ++i) reshaped[to[i]] = thin[from[i]];
  return reshaped;
}

// For a transpose of a reshape that only joins axes: the same transpose of the axes themselves.
std::optional<Axes> PermBeforeJoining(NodeRef x) {
  if (x.op() != OpKind::kTranspose || x.operand(0).op() != OpKind::kReshape) return std::nullopt;
  const Shape from = x.operand(0).operand(0).shape();
  std::vector<Axes> groups;
  int64_t next = 0;
  for (const Dim& size : x.operand(0).shape()) {
    Axes& group = groups.emplace_back();
    while (next < std::ssize(from) && ElementCount(SizesOf(from, group)) != size)
      group.push_back(next++);
    if (ElementCount(SizesOf(from, group)) != size) return std::nullopt;
  }
  Axes perm;
  for (const int64_t axis : x.attribute<Axes>(Attr::kPerm))
    perm.insert(perm.end(), groups[axis].begin(), groups[axis].end());
  return perm.size() == from.size() ? std::optional(perm) : std::nullopt;
}

}  // namespace

NodeRef Unbroadcast(NodeRef x) { return IsBroadcast(x) ? x.operand(0) : x; }

NodeRef SimplestBroadcast(NodeRef x, const Shape& shape) {
  x = Unbroadcast(x);
  // A symbol that a guard makes 1 becomes a literal 1, as only that may be broadcast further.
  Shape thin = x.shape();
  for (size_t i = 1; i <= thin.size(); ++i) {
    if (shape[shape.size() - i] == 1) thin[thin.size() - i] = 1;
  }
  return BroadcastTo(Reshape(x, thin), shape);
}

NodeRef SimplestReshape(NodeRef x, const Shape& shape) {
  if (x.shape() == shape) return x;
  if (IsBroadcast(x)) {
    if (const std::optional<Shape> thin = ThinReshaped(x, shape)) {
      return SimplestBroadcast(SimplestReshape(x.operand(0), *thin), shape);
    }
  }
  if (x.op() == OpKind::kReshape) x = x.operand(0);
  if (const std::optional<Axes> perm = PermBeforeJoining(x)) {
    const NodeRef source = x.operand(0).operand(0);
    if (SizesOf(source.shape(), *perm) == shape) return SimplestTranspose(source, *perm);
  }
  return x.shape() == shape ? x : Folded(Reshape(x, shape));
}

NodeRef SimplestTranspose(NodeRef x, Axes perm) {
  const Shape shape = SizesOf(x.shape(), perm);
  Axes moved = perm;
  std::erase_if(moved, [sizes = x.shape()](int64_t axis) { return sizes[axis] == 1; });
  if (std::ranges::is_sorted(moved)) return SimplestReshape(x, shape);
  if (x.op() == OpKind::kTranspose) {
    const auto inner = x.attribute<Axes>(Attr::kPerm);
    for (int64_t& axis : perm) axis = inner[axis];
    return SimplestTranspose(x.operand(0), perm);
  }
  if (!IsBroadcast(x)) return Folded(x.maker().Add(OpKind::kTranspose, {x}, {{Attr::kPerm, perm}}));
  if (ElementCount(ThinShape(x)) == 1) return SimplestBroadcast(x, shape);
  const NodeRef thin = Reshape(x.operand(0), ThinShape(x));
  return SimplestBroadcast(SimplestTranspose(thin, perm), shape);
}

NodeRef SimplestSlice(const Node& node, NodeRef x) {
  const auto axis = node.attributes.Get<int64_t>(Attr::kAxis);
  const bool takes_all =
      node.type.shape == x.shape() && node.attributes.Get<int64_t>(Attr::kStep) == 1;
  if (takes_all || ThinShape(x)[axis] == 1) return SimplestBroadcast(x, node.type.shape);
  return Folded(x.maker().Add(node.op, {x}, node.attributes));
}

NodeRef SimplestConcat(const Node& node, NodeRefs parts) {
  const auto axis = node.attributes.Get<int64_t>(Attr::kAxis);
  std::erase_if(parts, [&](NodeRef part) { return part.shape()[axis] == 0; });
  const NodeRef whole =
      parts.size() == 1 ? parts[0] : Folded(parts[0].maker().Add(node.op, parts, node.attributes));
  // The sizes may differ in form, where a guard makes them equal.
  return SimplestBroadcast(whole, node.type.shape);
}

NodeRef SimplestPadOfElements(const Node& node, NodeRef x) {
  const Scalar* fill = node.attributes.Find<Scalar>(Attr::kFill);
  if (fill != nullptr && IsFilledWith(x, *fill)) return SimplestBroadcast(x, node.type.shape);
  Shape thin = ThinShape(x);
  Axes axes;
  Shape before;
  Shape after;
  for (size_t i = 0; i < node.attributes.Get<Axes>(Attr::kAxes).size(); ++i) {
    const int64_t axis = node.attributes.Get<Axes>(Attr::kAxes)[i];
    if (node.type.shape[axis] == x.shape()[axis]) continue;
    axes.push_back(axis);
    before.push_back(node.attributes.Get<Shape>(Attr::kBefore)[i]);
    after.push_back(node.attributes.Get<Shape>(Attr::kAfter)[i]);
    thin[axis] = x.shape()[axis];
  }
  Attributes attributes = node.attributes;
  attributes.Set(Attr::kAxes, axes);
  attributes.Set(Attr::kBefore, before);
  attributes.Set(Attr::kAfter, after);
  const NodeRef padded =
      x.maker().Add(node.op, {SimplestBroadcast(x, thin)}, std::move(attributes));
  return SimplestBroadcast(Folded(padded), node.type.shape);
}

// If all taps are alike, it is a window. A sum of those can roll.
NodeRef SimplestShear(const Node& node, NodeRef x) {
  if (x.shape() == node.type.shape) return x;
  const Axes& axes = node.attributes.Get<Axes>(Attr::kAxes);
  const Axes taps = AxisRange(x.rank() - std::ssize(axes), x.rank());
  if (ElementCount(SizesOf(ThinShape(x), taps)) != 1)
    return x.maker().Add(node.op, {x}, node.attributes);
  const NodeRef first = SimplestBroadcast(x, ReducedShape(x.shape(), taps, true));
  Attributes window = node.attributes;
  window.Set(Attr::kSizes, SizesOf(x.shape(), taps));
  const NodeRef lines = SimplestReshape(first, ReducedShape(x.shape(), taps, false));
  // The sizes may differ in form.
  return SimplestBroadcast(x.maker().Add(OpKind::kWindow, {lines}, std::move(window)),
                           node.type.shape);
}

}  // namespace smelt::formula
