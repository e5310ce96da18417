#include <limits>

#include "ir/composites/definitions.h"
#include "ir/interpreter/reduce.h"
#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"

namespace smelt::formula {
namespace {

using enum ElementOp;

class Groups {
 public:
  Groups(const Node& node, const NodeRefs& operands)
      : axis_(node.attributes.Get<int64_t>(Attr::kAxis)),
        count_(node.type.shape[axis_]),
        shape_(operands[0].shape()),
        labels_(operands[1].rank() == 1
                    ? Reshape(operands[1], Line(operands[0].rank(), axis_, operands[1].shape()[0]))
                    : operands[1]),
        counted_(Counted(node, operands[0], OptionalOperand(operands, 2))) {
    // The label of an element that the mask leaves out may be anything.
    if (operands.size() > 2) labels_ = Where(operands[2], labels_, 0);
  }

  NodeRef Combined(ScatterKind kind, NodeRef x) const {
    const Scalar identity = EmptyReduction({.op = ReductionOf(kind), .type = {x.dtype()}});
    const NodeRef updates =
        counted_ ? Where(*counted_, x, Constant(x.maker(), x.dtype(), identity)) : x;
    return Scatter(kind, BroadcastTo(updates, shape_), labels_, axis_, count_,
                   /*non_negative=*/true);
  }

  // It is as thin as the labels and the mask allow.
  NodeRef Sizes() const {
    NodeRef ones = BroadcastTo(Constant(labels_.maker(), DType::kI64, int64_t{1}),
                               Line(labels_.rank(), axis_, shape_[axis_]));
    ones = Where(counted_, ones, 0);
    Shape shape = ones.shape();
    for (int axis = 0; axis < ones.rank(); ++axis) {
      if (shape[axis] == 1) shape[axis] = labels_.shape()[axis];
    }
    return Scatter(ScatterKind::kAdd, BroadcastTo(ones, shape), labels_, axis_, count_,
                   /*non_negative=*/true);
  }

  NodeRef Means(NodeRef x) const {
    const NodeRef sums =
        Combined(ScatterKind::kAdd, CastTo(x, IsComplex(x.dtype()) ? DType::kC128 : DType::kF64));
    return sums / CastTo(Sizes(), sums.dtype());
  }

  NodeRef Variances(NodeRef x, double ddof) const {
    const NodeRef wide = CastTo(x, DType::kF64);
    const NodeRef offsets = Where(counted_, wide - TakeAlongAxis(Means(wide), labels_, axis_), 0);
    const NodeRef count = CastTo(Sizes(), DType::kF64);
    // What the offsets add up to is the error of the mean, which must not count as spread.
    const NodeRef bias = Combined(ScatterKind::kAdd, offsets);
    const NodeRef squares = Apply(kMaximum,
                                  Combined(ScatterKind::kAdd, offsets * offsets) -
                                      (bias * (bias / Apply(kMaximum, count, 1))),
                                  0);
    const NodeRef freedom = count - ddof;
    return Where(Apply(kGt, freedom, 0), squares / freedom,
                 std::numeric_limits<double>::quiet_NaN());
  }

 private:
  int64_t axis_;
  Dim count_;
  Shape shape_;
  NodeRef labels_;
  std::optional<NodeRef> counted_;
};

}  // namespace

NodeRef Grouped(const Node& node, const NodeRefs& operands) {
  const Groups groups(node, operands);
  const NodeRef x = operands[0];
  if (node.op == Composite::kGroupCount) return groups.Sizes();
  if (node.op == Composite::kGroupMean) return groups.Means(x);
  if (node.op == Composite::kGroupVariance)
    return groups.Variances(x, ToDouble(node.attributes.Get<Scalar>(Attr::kDdof)));
  if (node.op == Composite::kGroupSum)
    return groups.Combined(ScatterKind::kAdd, CastTo(x, node.type.dtype));
  return groups.Combined(node.op == Composite::kGroupMin ? ScatterKind::kMin : ScatterKind::kMax,
                         x);
}

// The edges are those of numpy.linspace in the dtype of `x`. Scaling finds the nearest, and
// comparing with that decides.
NodeRef Bin(const Node& node, NodeRef x) {
  if (!IsFloat(x.dtype())) x = CastTo(x, DType::kF64);
  const double low = ToDouble(node.attributes.Get<Scalar>(Attr::kMin));
  const double high = ToDouble(node.attributes.Get<Scalar>(Attr::kMax));
  const auto bins = static_cast<double>(node.attributes.Get<int64_t>(Attr::kBins));
  const auto edge = [&](NodeRef bin) {
    return CastTo((bin * ((high - low) / bins)) + low, x.dtype());
  };

  const NodeRef scaled = (CastTo(x, DType::kF64) - low) * (bins / (high - low));
  const NodeRef nearest = Apply(kRound, scaled);
  const NodeRef is_below = Apply(kLt, x, edge(nearest));
  const NodeRef bin = x.maker().Add(kClamp, {nearest - CastTo(is_below, DType::kF64)},
                                    {{Attr::kMin, Scalar(0.0)}, {Attr::kMax, Scalar(bins - 1)}});
  const NodeRef is_above_low = Apply(kGe, x, low);
  return CastTo(Where(Apply(kAnd, is_above_low, Apply(kLe, x, high)), bin, bins), DType::kI64);
}

NodeRef Histogram(const Node& node, NodeRef x) {
  const auto bins = node.attributes.Get<int64_t>(Attr::kBins);
  const NodeRef labels = Bin(node, Reshape(x, {ElementCount(x.shape())}));
  const NodeRef ones = BroadcastTo(Number(labels, 1), labels.shape());
  return Slice(Scatter(ScatterKind::kAdd, ones, labels, 0, bins + 1, /*non_negative=*/true), 0, 0,
               bins);
}

}  // namespace smelt::formula
