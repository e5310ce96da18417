#include <algorithm>
#include <string>
#include <utility>

#include "ir/derivatives/rules.h"
#include "ir/rewrite/formula.h"
#include "ir/rewrite/slices.h"
#include "ir/shapes/axes.h"
#include "ir/shapes/border.h"

namespace smelt::formula {
namespace {

// `g` is the adjoint of a line of `size` elements, which `mode` has padded along `axis`.
NodeRef WithMarginsFolded(NodeRef g, int64_t axis, const Dim& before, const Dim& size,
                          const Attributes& pad) {
  // Where margins are a larger share of the line, one scatter of it all is faster.
  constexpr int64_t kElementsPerMargin = 8;
  const Dim margins = g.shape()[axis] - size;
  const Dim after = margins - before;
  const NodeRef sources =
      g.maker().Add(OpKind::kPad, {Positions(g.maker(), DType::kI64, g.rank(), axis, size)},
                    {{Attr::kAxes, Axes{axis}},
                     {Attr::kBefore, Shape{before}},
                     {Attr::kAfter, Shape{after}},
                     {Attr::kMode, pad.Get<std::string>(Attr::kMode)}});
  if (((margins * kElementsPerMargin) - size).IsNonNegative())
    return Scatter(ScatterKind::kAdd, g, sources, axis, size);

  NodeRef sum = Slice(g, axis, before, size);
  const auto fold = [&](const Dim& start, const Dim& length, bool comes_from_end) {
    if (length == 0) return;
    const Dim reach = Min(BorderOf(pad) == Border::kEdge ? 1 : length + 1, size);
    const Dim first = comes_from_end ? size - reach : 0;
    const NodeRef indices = Slice(sources, axis, start, length);
    const NodeRef totals = Scatter(ScatterKind::kAdd, Slice(g, axis, start, length),
                                   indices - Size(g.maker(), first, DType::kI64), axis, reach);
    sum = sum + AmongZeros(totals, axis, size, first);
  };
  const bool wraps = BorderOf(pad) == Border::kWrap;
  fold(0, before, wraps);
  fold(before + size, after, !wraps);
  return sum;
}

// Reverses each of the last `count` axes.
NodeRef FlipLast(NodeRef x, int64_t count) {
  for (int64_t axis = x.rank() - count; axis < x.rank(); ++axis) x = Flip(x, axis);
  return x;
}

// The last axes of `x` count *taps*, one for each of `axes`. Each tap's elements move along that
// axis by its number times the dilation, into zeros that have `sizes`. The taps end up reversed.
NodeRef ShiftTaps(NodeRef x, const Axes& axes, const Axes& dilations, const Shape& sizes) {
  const int64_t first_tap = x.rank() - std::ssize(axes);
  Shape before;
  Shape after;
  for (int64_t i = 0; i < std::ssize(axes); ++i) {
    before.push_back((x.shape()[first_tap + i] - 1) * dilations[i]);
    after.push_back(sizes[i] - x.shape()[axes[i]]);
  }
  const NodeRef padded = Pad(FlipLast(x, std::ssize(axes)), axes, before, after, int64_t{0});
  return x.maker().Add(OpKind::kShear, {padded},
                       {{Attr::kAxes, axes}, {Attr::kDilations, dilations}});
}

}  // namespace

NodeRef ThroughPad(const Edge& edge) {
  const Attributes pad = edge.node.node().attributes;
  const Axes& axes = pad.Get<Axes>(Attr::kAxes);
  NodeRef g = FullAdjoint(edge);
  for (size_t i = 0; i < axes.size(); ++i) {
    const Dim& before = pad.Get<Shape>(Attr::kBefore)[i];
    const Dim size = edge.operand().shape()[axes[i]];
    g = BorderOf(pad) == Border::kConstant ? Slice(g, axes[i], before, size)
                                           : WithMarginsFolded(g, axes[i], before, size, pad);
  }
  return g;
}

// Windows that lie a step apart are cut into taps of that many phases. Each tap then moves by
// whole steps, so an element adds up only the windows that hold it.
NodeRef ThroughWindow(const Edge& edge) {
  const Attributes window = edge.node.node().attributes;
  const Axes& axes = window.Get<Axes>(Attr::kAxes);
  const Axes& steps = window.Get<Axes>(Attr::kSteps);
  const Shape shape = edge.operand().shape();
  const auto rank = static_cast<int64_t>(shape.size());
  const auto count = static_cast<int64_t>(axes.size());
  Axes dilations = window.Get<Axes>(Attr::kDilations);
  Shape rows(count);
  NodeRef g = FullAdjoint(edge);
  for (int64_t i = count - 1; i >= 0; --i) {
    if (steps[i] > 1 && dilations[i] > 1) {
      const Dim span = ((g.shape()[rank + i] - 1) * dilations[i]) + 1;
      g = AmongZeros(g, rank + i, span, 0, std::exchange(dilations[i], 1));
    }
    const Dim phases = PhaseCount(steps[i], shape[axes[i]], g.shape()[rank + i]);
    g = SplitIntoPhases(g, rank + i, steps[i], phases);
    rows[i] = CeilDiv(shape[axes[i]], steps[i]);
  }

  // Each axis of phases goes behind the axis that it is part of, and the taps stay last.
  Axes perm;
  Axes moved(count);
  for (int64_t axis = 0; axis < rank; ++axis) {
    perm.push_back(axis);
    const int64_t i = std::ranges::find(axes, axis) - axes.begin();
    if (i == count) continue;
    moved[i] = std::ssize(perm) - 1;
    perm.push_back(rank + (2 * i) + 1);
  }
  for (int64_t i = 0; i < count; ++i) perm.push_back(rank + (2 * i));
  g = ShiftTaps(Transpose(g, perm), moved, dilations, rows);

  const Axes taps = AxisRange(rank + count, g.rank());
  g = ElementCount(SizesOf(g.shape(), taps)) == 1
          ? Reshape(g, ReducedShape(g.shape(), taps, false))
          : g.maker().Add(ReduceKind::kSum, {g}, {{Attr::kAxes, taps}});
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (Contains(axes, axis)) g = JoinPhases(g, axis, shape[axis]);
  }
  return g;
}

NodeRef ThroughShear(const Edge& edge) {
  const auto axes = edge.node.attribute<Axes>(Attr::kAxes);
  const NodeRef shifted =
      ShiftTaps(FullAdjoint(edge), axes, edge.node.attribute<Axes>(Attr::kDilations),
                SizesOf(edge.operand().shape(), axes));
  return FlipLast(shifted, std::ssize(axes));
}

}  // namespace smelt::formula
