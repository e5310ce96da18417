#include <algorithm>
#include <numeric>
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

// Along each axis, the step or the dilation is 1.
struct Sliding {
  Axes axes;
  Axes steps;
  Axes dilations;
  Shape source;
};

// Adds the windows `g` up at their places. Each is cut into taps of one step. A tap then moves by
// whole steps, so an element meets only the windows that hold it.
NodeRef AddedUp(NodeRef g, const Sliding& sliding) {
  const auto& [axes, steps, dilations, shape] = sliding;
  const int64_t rank = std::ssize(shape);
  const int64_t count = std::ssize(axes);
  Shape rows(count);
  for (int64_t i = count - 1; i >= 0; --i) {
    const Dim combs = CombCount(steps[i], shape[axes[i]], g.shape()[rank + i]);
    g = SplitIntoCombs(g, rank + i, steps[i], combs);
    rows[i] = CeilDiv(shape[axes[i]], steps[i]);
  }

  // Each axis of combs goes behind the axis that it is part of, and the taps stay last.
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
    if (Contains(axes, axis)) g = JoinCombs(g, axis, shape[axis]);
  }
  return g;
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

NodeRef ThroughWindow(const Edge& edge) {
  // A longer distance is never gone either, and this one can be multiplied.
  constexpr int64_t kLongestDistance = int64_t{1} << 40;
  const Attributes window = edge.node.node().attributes;
  const Axes& axes = window.Get<Axes>(Attr::kAxes);
  const Shape shape = edge.operand().shape();
  Sliding sliding{axes, window.Get<Axes>(Attr::kSteps), window.Get<Axes>(Attr::kDilations), shape};
  Axes common(axes.size());
  NodeRef g = FullAdjoint(edge);
  for (size_t i = 0; i < axes.size(); ++i) {
    const auto own = static_cast<int64_t>(shape.size() + i);
    int64_t& step = sliding.steps[i] = std::min(sliding.steps[i], kLongestDistance);
    int64_t& dilation = sliding.dilations[i] =
        g.shape()[own] == 1 ? 1 : std::min(sliding.dilations[i], kLongestDistance);
    // The windows hold the elements of only one comb of this step.
    common[i] = std::gcd(step, dilation);
    step /= common[i];
    dilation /= common[i];
    Dim& size = sliding.source[axes[i]] = CeilDiv(shape[axes[i]], common[i]);
    if (step == 1 || dilation == 1) continue;
    // Zeros fill the shorter of the two distances.
    const Dim span = ((g.shape()[own] - 1) * dilation) + 1;
    g = dilation < step
            ? AmongZeros(g, own, span, 0, std::exchange(dilation, 1))
            : AmongZeros(g, axes[i], Max(size - span + 1, 0), 0, std::exchange(step, 1));
  }
  g = AddedUp(g, sliding);
  for (size_t i = 0; i < axes.size(); ++i) {
    if (common[i] > 1) g = AmongZeros(g, axes[i], shape[axes[i]], 0, common[i]);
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
