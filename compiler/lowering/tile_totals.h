#ifndef SMELT_COMPILER_LOWERING_TILE_TOTALS_H_
#define SMELT_COMPILER_LOWERING_TILE_TOTALS_H_

#include <vector>

#include "compiler/lowering/accumulators.h"
#include "compiler/schedule/schedule.h"

namespace smelt {

// Scratch that holds a child's totals for each point of its parent's tile.
class TileTotals {
 public:
  // Each point has room for `lanes` totals.
  TileTotals(Frame& frame, const Schedule& schedule, StageId parent,
             const std::vector<StatePart>& parts, int lanes);

  // The totals from those of the step's first point on.
  State Load(const Point& step, const Range& tile, int lanes) const;
  void Store(const Point& step, const Range& tile, const State& totals) const;

 private:
  Point Slots(const Point& step, const Range& tile, int lanes) const;

  Frame& frame_;
  const Schedule& schedule_;
  AxisId axis_;
  int lanes_;
  StateArray array_;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_LOWERING_TILE_TOTALS_H_
