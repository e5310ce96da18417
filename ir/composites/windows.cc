#include <string>

#include "ir/composites/definitions.h"
#include "ir/interpreter/reduce.h"
#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"

namespace smelt::formula {

NodeRef PaddedWindows(const Node& node, NodeRef x, const Axes& axes, const Shape& sizes,
                      const Scalar& fill) {
  const Attributes& own = node.attributes;
  const NodeRef padded =
      Pad(x, axes, own.Get<Shape>(Attr::kBefore), own.Get<Shape>(Attr::kAfter), fill);
  return x.maker().Add(OpKind::kWindow, {padded},
                       {{Attr::kAxes, axes},
                        {Attr::kSizes, sizes},
                        {Attr::kSteps, own.Get<Axes>(Attr::kSteps)},
                        {Attr::kDilations, own.Get<Axes>(Attr::kDilations)}});
}

NodeRef Pool(const Node& node, NodeRef x) {
  const Axes& axes = node.attributes.Get<Axes>(Attr::kAxes);
  const auto reduce = [&](ReduceKind kind, NodeRef elements) {
    const Scalar identity = EmptyReduction({.op = kind, .type = {elements.dtype()}});
    const NodeRef windows =
        PaddedWindows(node, elements, axes, node.attributes.Get<Shape>(Attr::kSizes), identity);
    return x.maker().Add(kind, {windows}, {{Attr::kAxes, AxisRange(x.rank(), windows.rank())}});
  };
  const ReduceKind kind =
      *FindDifferentiableReduction(node.attributes.Get<std::string>(Attr::kReduction));
  if (kind != ReduceKind::kMean) return reduce(kind, x);

  // A window's count depends only on its place.
  Shape places(x.rank(), 1);
  for (const int64_t axis : axes) places[axis] = x.shape()[axis];
  const NodeRef sum = reduce(ReduceKind::kSum, CastTo(x, ComputeType(node.type.dtype)));
  const Shape none(axes.size(), 0);
  if (node.attributes.Get<Shape>(Attr::kBefore) == none &&
      node.attributes.Get<Shape>(Attr::kAfter) == none)
    return sum /
           Size(x.maker(), ElementCount(node.attributes.Get<Shape>(Attr::kSizes)), sum.dtype());
  return sum / reduce(ReduceKind::kSum, BroadcastTo(Number(sum, 1), places));
}

// An axis of one element is padded with its edge.
NodeRef Stretch(NodeRef x, const Shape& shape) {
  x = Reshape(x, PadToRank(x.shape(), static_cast<int>(shape.size())));
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Dim size = x.shape()[axis];
    if (size.is_constant() || size == shape[axis]) continue;
    // It is 0 only where the result is empty too, so the broadcast that follows can take it as 1.
    if (Max(size, 1) == 1) {
      x = Pad(x, {axis}, {0}, {1 - size}, int64_t{0});
      continue;
    }
    const NodeRef padded = x.maker().Add(OpKind::kPad, {x},
                                         {{Attr::kAxes, Axes{axis}},
                                          {Attr::kAfter, Shape{Max(shape[axis] - size, 0)}},
                                          {Attr::kMode, std::string("edge")}});
    x = Slice(padded, axis, 0, shape[axis]);
  }
  return x;
}

}  // namespace smelt::formula
