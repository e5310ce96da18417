#include "compiler/tree/position.h"

#include <algorithm>
#include <ranges>

namespace smelt::tree {
namespace {

void Widen(Span& span, const Dim& stride, const Dim& length, const Dim& step) {
  const bool rises = !(0 - stride).IsNonNegative();
  (rises ? span.highest : span.lowest) += stride * ((length - 1) / step * step);
}

// It is no longer than its axis, or than a window around it.
Dim MostPoints(const Schedule& schedule, const Position& at, const Position::Window& window) {
  if (!window.length.is_constant()) return window.length;
  int64_t most = schedule.kernel.extents[window.axis].constant().value_or(INT64_MAX);
  for (const Position::Window* outer = at.windows.data(); outer <= &window; ++outer) {
    if (outer->axis == window.axis) most = std::min(most, outer->length.constant().value_or(most));
  }
  return std::max<int64_t>(most, 1);
}

// If `affine` counts `axis` from the start of a window, takes the axis and the starts of its
// windows out of it, and widens the span by what they add. Each window lies in the one before.
void SpanWindows(const Schedule& schedule, const Position& at, AxisId axis, Dim step,
                 Affine& affine, Span& span) {
  const Dim& extent = schedule.kernel.extents[axis];
  Affine rest = affine.Without(axis);
  Span wider = span;
  // The index so far is a multiple of `step`, and counts with this.
  Dim stride = affine.Stride(axis);
  for (const Position::Window& window : at.windows | std::views::reverse) {
    if (window.axis != axis) continue;
    const Dim own = window.origin ? rest.Stride(*window.origin) : 0;
    if (own == 0) {
      if (!IsMultiple(window.length, step) && !(window.length - extent).IsNonNegative()) step = 1;
      continue;
    }
    Widen(wider, stride, MostPoints(schedule, at, window), step);
    rest = rest.Without(*window.origin);
    stride = (stride * window.scale) + own;
    step = window.length;
    if (stride == 0) {
      affine = rest;
      span = wider;
    }
    if (stride == 0 || window.scale != 1) return;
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
  for (const Position::Window& window : at.windows)
    SpanWindows(schedule, at, window.axis, step(window.axis), affine, span);
  for (const auto& [axis, stride] : affine.axes) {
    // The start of a window, on its own, may lie anywhere.
    if (std::ranges::any_of(at.windows, [&, axis = axis](const Position::Window& window) {
          return window.origin == axis && window.scale == 1 && schedule.kernel.extents[axis] == 1;
        }))
      return std::nullopt;
    Widen(span, stride,
          axis == schedule.lane_axis ? at.numbered_lanes : schedule.kernel.extents[axis],
          step(axis));
  }
  return span;
}

}  // namespace smelt::tree
