#ifndef SMELT_COMPILER_LOWERING_SWEEPER_H_
#define SMELT_COMPILER_LOWERING_SWEEPER_H_

#include <optional>
#include <vector>

#include "compiler/lowering/accumulators.h"
#include "compiler/lowering/columns.h"
#include "compiler/lowering/evaluator.h"
#include "compiler/lowering/tile_totals.h"
#include "compiler/schedule/schedule.h"

namespace smelt {

// Emits the loops of the stages below the root, and the root's innermost one.
class Sweeper {
 public:
  // `columns` may be null if the kernel has no column reductions.
  Sweeper(Frame& frame, const Schedule& schedule, const Columns* columns);

  const Accumulators& accumulators(StageId stage) const { return accumulators_[stage]; }

  // From now on, the axis that the schedule cuts into chunks runs over this range only.
  void Confine(const Range& chunk) { chunk_ = chunk; }

  // Binds an axis, and computes what that makes ready.
  Point Bind(StageId stage, const Point& point, AxisId axis, loops::Value index) const;
  // The same for the stage's flat axis, if it has one.
  Point Enter(StageId stage, const Point& outer) const;

  // Steps through a range of the stage's stepping axis; without one, stays at the point. At each
  // step, runs the children and then `body`, which also gets the totals of the last child.
  using Body = absl::FunctionRef<loops::Values(Point& point, const State& last_totals,
                                               const loops::Values& carried)>;
  loops::Values Walk(StageId stage, const Point& point, const Range& range,
                     const loops::Values& initial, Body body) const;

  // What a stage does at a point after its children: feeds `block`, feeds the columns, and stores.
  State Conclude(StageId stage, Point& point, const State& block, loops::Value origin) const;

  Stepping SteppingOf(StageId stage) const;

 private:
  // A range for each of a stage's loop axes.
  using Box = std::vector<Range>;
  using BlockBody = absl::FunctionRef<loops::Values(const Point& point, const Box& box,
                                                    const loops::Values& carried)>;

  Range RangeOf(AxisId axis) const;
  Box WholeBox(StageId stage) const;
  // Of the stage's totals, for each lane of its parent.
  int TotalLanes(StageId stage) const;

  // A whole stage. Gives its totals, with the lanes of `outer`.
  State Sweep(StageId stage, const Point& outer) const;
  // Cuts `box`, from its axis `level` on, into blocks.
  loops::Values ForEachBlock(StageId stage, size_t level, const Point& point, Box box,
                             const loops::Values& initial, BlockBody body) const;
  // Gives a total of `lanes` lanes.
  State RunBlock(StageId stage, const Point& point, const Box& box, int lanes) const;
  State Feed(StageId stage, size_t level, const Point& point, const Box& box,
             const State& block) const;

  State RunChildren(StageId stage, Point& point) const;
  void RunTranspositions(StageId stage, Point& point, bool stores) const;
  void SweepTile(StageId stage, size_t position, const Point& point, const Range& tile) const;
  // Sets the results of the first `count` children from the tile, and gives the last one's totals.
  State ReadTile(StageId stage, size_t count, Point& point, const Range& tile) const;

  Frame& frame_;
  const Schedule& schedule_;
  const Kernel& kernel_;
  const Columns* columns_;
  Evaluator evaluator_;
  std::vector<Accumulators> accumulators_;
  // For the children of a tiled stage.
  std::vector<std::optional<TileTotals>> tile_totals_;
  std::optional<Range> chunk_;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_LOWERING_SWEEPER_H_
