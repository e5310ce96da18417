#include "compiler/schedule/crossed_rows.h"

#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

#include "compiler/kernel/axis_order.h"
#include "compiler/machine.h"
#include "compiler/schedule/near_axes.h"

namespace smelt {

std::optional<Strips> StripsOfCrossedRows(Kernel& kernel, const SizeGuess& guess,
                                          const Thresholds& thresholds) {
  const auto is_short_leaf = [&](const Stage& stage) {
    const int64_t points = kernel.PointCount(stage.axes).constant().value_or(0);
    return stage.children.empty() && points > 0 && points <= tuning::kLongestCrossedRow;
  };
  const Stage& last = kernel.stages.back();
  const std::vector<Store>& stores = last.stores.empty() ? kernel.root().stores : last.stores;
  if (stores.empty() || !kernel.row_buffers.empty() ||
      !std::ranges::all_of(kernel.stages | std::views::drop(1), is_short_leaf) ||
      PointsWithin(kernel, kRoot).constant().value_or(INT64_MAX) < thresholds.small_kernel)
    return std::nullopt;
  const size_t rank = kernel.root().axes.size() + last.axes.size();
  const auto load = std::ranges::find_if(kernel.exprs, [&](const Expr& expr) {
    return expr.kind == Expr::Kind::kLoad && expr.is_plain_load() &&
           expr.position.axes.size() == rank;
  });
  const Affine& stored = stores.front().site.position;
  if (load == kernel.exprs.end() ||
      !std::ranges::all_of(kernel.root().axes, [&](AxisId axis) { return stored.Uses(axis); }))
    return std::nullopt;
  const DType stored_dtype = kernel.exprs[stores.front().value].dtype;
  NearAxes direct = NearAxes::Of(kernel, stored, guess);
  NearAxes crossing = NearAxes::Of(kernel, load->position, guess);
  const auto fills_lanes = [&](const NearAxes& side) {
    return guess(kernel.extents[side.first()]) >= tuning::kWideSide;
  };
  const bool spares_transposition =
      RunsAlongRows(kernel, load->position, load->dtype, crossing.first(), guess) &&
      !RunsAlongRows(kernel, stored, stored_dtype, direct.first(), guess);
  if (fills_lanes(crossing) && (spares_transposition || !fills_lanes(direct)))
    std::swap(direct, crossing);
  std::vector<AxisId> axes = crossing.Within(direct.first());
  if (axes.empty() || !fills_lanes(direct)) return std::nullopt;
  MakeInnermost(kernel, direct.first());
  // At one point of the strip.
  const auto points = [&] {
    return *(kernel.PointCount(std::vector(axes.begin() + 1, axes.end())) *
             kernel.PointCount(last.axes))
                .constant();
  };
  if (points() * tree::kWidestSquare > tuning::kMostPointsInStrip) axes = {axes.back()};
  return Strips{.axis = axes.front(),
                .length = std::max<int64_t>(1, thresholds.strip_length / points()),
                .root_lanes = Strips::RootLanes::kAlongLastAxis,
                .whole_axes = {axes.begin() + 1, axes.end()},
                .most_lanes = tuning::kLanesOfSmallStep};
}

}  // namespace smelt
