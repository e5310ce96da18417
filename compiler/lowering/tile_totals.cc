#include "compiler/lowering/tile_totals.h"

namespace smelt {

TileTotals::TileTotals(Frame& frame, const Schedule& schedule, StageId parent,
                       const std::vector<StatePart>& parts, int lanes)
    : frame_(frame),
      schedule_(schedule),
      axis_(schedule.kernel.stages[parent].axes.back()),
      lanes_(lanes),
      array_(StateArray::InScratch(frame, parts, schedule.stages[parent].tile * lanes)) {}

State TileTotals::Load(const Point& step, const Range& tile, int lanes) const {
  return array_.Load(frame_, Slots(step, tile, lanes), Affine::OfAxis(schedule_.lane_axis),
                     frame_.Size(0));
}

void TileTotals::Store(const Point& step, const Range& tile, const State& totals) const {
  if (totals.empty()) return;
  array_.Store(frame_, Slots(step, tile, totals.front().lanes()),
               Affine::OfAxis(schedule_.lane_axis), frame_.Size(0), totals);
}

// A tile is whole steps long, so these need no mask.
Point TileTotals::Slots(const Point& step, const Range& tile, int lanes) const {
  return Point(schedule_.kernel)
      .Spread(schedule_.lane_axis, (*step.indices[axis_] - tile.begin) * lanes_, lanes);
}

}  // namespace smelt
