#include <cmath>
#include <limits>
#include <utility>

#include "ir/composites/definitions.h"
#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"
#include "ir/shapes/ordering.h"

namespace smelt::formula {
namespace {

using enum ElementOp;

constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

// `x` with the axes joined into one, and where that is.
std::pair<NodeRef, int64_t> WithOneAxis(NodeRef x, const Axes& axes) {
  if (axes.size() == 1) return {x, axes.front()};
  Axes perm = OtherAxes(axes, x.rank());
  Shape shape = SizesOf(x.shape(), perm);
  shape.push_back(ElementCount(SizesOf(x.shape(), axes)));
  perm.insert(perm.end(), axes.begin(), axes.end());
  return {Reshape(Transpose(x, perm), shape), std::ssize(shape) - 1};
}

// The first and the end of some places, among `count`, that include those around the quantile.
std::pair<Dim, Dim> PlacesAround(double q, const Dim& count) {
  const Dim last = Max(count - 1, 0);
  if (last.is_constant()) {
    const auto below = static_cast<int64_t>(q * static_cast<double>(*last.constant()));
    return {below, Min(below + 2, count)};
  }
  // A size cannot be multiplied by a float.
  constexpr int64_t kParts = 1024;
  return {last * static_cast<int64_t>(std::floor(q * kParts)) / kParts,
          Min((last * static_cast<int64_t>(std::ceil(q * kParts)) / kParts) + 2, count)};
}

}  // namespace

NodeRef TopK(const Node& node, NodeRef x) {
  const Ordering order{.descending = !node.attributes.Holds(Attr::kSmallest), .nan_first = true};
  return x.maker().Add(
      node.op == Composite::kTopK ? SortKind::kElements : SortKind::kIndices, {x},
      order.Part(node.attributes.Get<int64_t>(Attr::kAxis), 0, node.attributes.Get<Dim>(Attr::kK)));
}

NodeRef Quantile(const Node& node, NodeRef operand) {
  NodeMaker& maker = operand.maker();
  const bool is_median = node.op == Composite::kMedian;
  const double q = is_median ? 0.5 : ToDouble(node.attributes.Get<Scalar>(Attr::kQ));
  const auto [x, axis] = WithOneAxis(operand, node.attributes.Get<Axes>(Attr::kAxes));
  const Dim size = x.shape()[axis];
  const std::optional<NodeRef> counted = Counted(node, x, std::nullopt);

  // NaN sorts last, so skipping it only shortens the order.
  const auto [first, end] = counted ? std::pair(Dim(0), size) : PlacesAround(q, size);
  const NodeRef sorted = maker.Add(SortKind::kElements, {x}, {{Attr::kAxis, axis}});
  NodeRef places = CastTo(Slice(sorted, axis, first, end - first), ComputeType(node.type.dtype));
  if (!(size - 1).IsNonNegative()) places = Pad(places, {axis}, {0}, {1}, kNotANumber);

  const NodeRef count = counted ? CastTo(Reduce(ReduceKind::kSum, *counted, {axis}), DType::kF64)
                                : Reshape(Size(maker, size, DType::kF64), Shape(x.rank(), 1));
  const NodeRef last = Apply(kMaximum, count - 1, 0);
  const NodeRef place = last * q;
  const NodeRef below = Apply(kFloor, place);
  const NodeRef above = is_median ? Apply(kCeil, place) : Apply(kMinimum, below + 1, last);
  const NodeRef skipped = Size(maker, first, DType::kI64);
  const NodeRef low = TakeAlongAxis(places, CastTo(below, DType::kI64) - skipped, axis);
  const NodeRef high = TakeAlongAxis(places, CastTo(above, DType::kI64) - skipped, axis);

  NodeRef result = low;
  if (is_median) {
    result = Where(Apply(kEq, below, above), low, (low + high) * 0.5);
  } else {
    // Starting from the nearer end keeps the result between the two.
    const NodeRef share = CastTo(place - below, low.dtype());
    const NodeRef is_nearer_low = Apply(kLt, share, 0.5);
    const NodeRef nearer = Where(is_nearer_low, low, high);
    const NodeRef step = Where(is_nearer_low, share, share - 1);
    result = nearer + ((high - low) * step);
  }
  if (!counted && IsFloat(x.dtype()))
    result = Where(Reduce(ReduceKind::kAll, Apply(kEq, x, x), {axis}), result, kNotANumber);
  return Reshape(result, node.type.shape);
}

NodeRef SearchSorted(const Node& node, const NodeRefs& operands) {
  const NodeRef sorted =
      operands[0].rank() == 1 ? operands[0] : Unsqueeze(operands[0], {operands[0].rank() - 1});
  const NodeRef x = Unsqueeze(operands[1], {operands[1].rank()});
  const bool right = node.attributes.Holds(Attr::kRight);
  NodeRef is_before = Apply(right ? kLe : kLt, sorted, x);
  if (IsFloat(x.dtype())) {
    NodeRef is_before_nan = Apply(kIsNan, x);
    if (!right) is_before_nan = Apply(kAnd, is_before_nan, Apply(kEq, sorted, sorted));
    is_before = Apply(kOr, is_before, is_before_nan);
  }
  return x.maker().Add(ReduceKind::kSum, {is_before},
                       {{Attr::kAxes, Axes{-1}}, {Attr::kIsPrefix, true}});
}

}  // namespace smelt::formula
