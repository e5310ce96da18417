#include "compiler/tree/position.h"

#include <algorithm>

namespace smelt::tree {

bool Position::Binds(const Affine& affine) const {
  return std::ranges::all_of(
      affine.axes, [&](const Affine::Term& term) { return axes[term.variable].width.has_value(); });
}

std::optional<Span> SpanOf(const Schedule& schedule, const Position& at, Affine affine, Over over) {
  if (!affine.loaded.empty()) return std::nullopt;
  std::vector<Dim> extents = schedule.kernel.extents;
  extents[schedule.lane_axis] = at.numbered_lanes;
  for (const Position::Window& window : at.windows) {
    const Dim stride = affine.Stride(window.axis);
    if (stride == 0 || affine.Stride(window.origin) + (stride * window.scale) != 0) continue;
    affine = affine.Without(window.origin);
    extents[window.axis] = window.length;
  }
  Span span{affine.offset, affine.offset};
  for (const auto& [axis, stride] : affine.axes) {
    const bool rises = !(0 - stride).IsNonNegative();
    const int step = over == Over::kFirstLanes ? at.axes[axis].width.value_or(1) : 1;
    (rises ? span.highest : span.lowest) += stride * ((extents[axis] - 1) / step * step);
  }
  return span;
}

}  // namespace smelt::tree
