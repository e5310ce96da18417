#include "compiler/tree/position.h"

#include <algorithm>
#include <ranges>

namespace smelt::tree {
namespace {

void Widen(Span& span, const Dim& stride, const Dim& length, const Dim& step) {
  const bool rises = !(0 - stride).IsNonNegative();
  (rises ? span.highest : span.lowest) += stride * ((length - 1) / step * step);
}

// It is no longer than its axis, or than a stretch around it.
Dim MostPoints(const Schedule& schedule, const Position& at, const Position::Stretch& stretch) {
  if (!stretch.length.is_constant()) return stretch.length;
  int64_t most = schedule.kernel.extents[stretch.axis].constant().value_or(INT64_MAX);
  for (const Position::Stretch* outer = at.stretches.data(); outer <= &stretch; ++outer) {
    if (outer->axis == stretch.axis) most = std::min(most, outer->length.constant().value_or(most));
  }
  return std::max<int64_t>(most, 1);
}

// If `affine` counts `axis` from the start of a stretch, takes the axis and the starts of its
// stretches out of it, and widens the span by what they add. Each stretch lies in the one before.
void SpanStretches(const Schedule& schedule, const Position& at, AxisId axis, Dim step,
                   Affine& affine, Span& span) {
  const Dim& extent = schedule.kernel.extents[axis];
  Affine rest = affine.Without(axis);
  Span wider = span;
  // The index so far is a multiple of `step`, and counts with this.
  Dim stride = affine.Stride(axis);
  for (const Position::Stretch& stretch : at.stretches | std::views::reverse) {
    if (stretch.axis != axis) continue;
    const Dim own = stretch.origin ? rest.Stride(*stretch.origin) : 0;
    if (own == 0) {
      if (!IsMultiple(stretch.length, step) && !(stretch.length - extent).IsNonNegative()) step = 1;
      continue;
    }
    Widen(wider, stride, MostPoints(schedule, at, stretch), step);
    rest = rest.Without(*stretch.origin);
    stride = (stride * stretch.scale) + own;
    step = stretch.length;
    if (stride == 0) {
      affine = rest;
      span = wider;
    }
    if (stride == 0 || stretch.scale != 1) return;
  }
}

}  // namespace

bool Position::Binds(const Affine& affine) const {
  return std::ranges::all_of(affine.axes, [&](const Affine::Term& term) {
    return axes[term.variable].width.has_value() && !axes[term.variable].overruns;
  });
}

std::optional<Span> SpanOf(const Schedule& schedule, const Position& at, Affine affine, Over over) {
  if (!affine.loaded.empty()) return std::nullopt;
  const auto step = [&](AxisId axis) {
    return over == Over::kFirstLanes ? at.axes[axis].width.value_or(1) : 1;
  };
  Span span{affine.offset, affine.offset};
  for (const Position::Stretch& stretch : at.stretches)
    SpanStretches(schedule, at, stretch.axis, step(stretch.axis), affine, span);
  for (const auto& [axis, stride] : affine.axes) {
    // The start of a stretch, on its own, may lie anywhere.
    if (std::ranges::any_of(at.stretches, [&, axis = axis](const Position::Stretch& stretch) {
          return stretch.origin == axis && !stretch.is_counted &&
                 schedule.kernel.extents[axis] == 1;
        }))
      return std::nullopt;
    Widen(span, stride,
          axis == schedule.lane_axis ? at.numbered_lanes : schedule.kernel.extents[axis],
          step(axis));
  }
  return span;
}

}  // namespace smelt::tree
