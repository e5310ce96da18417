#include "compiler/lowering/sweeper.h"

#include <algorithm>

#include "compiler/lowering/streams.h"
#include "compiler/lowering/transpose.h"

namespace smelt {

using loops::Value;
using loops::Values;

Sweeper::Sweeper(Frame& frame, const Schedule& schedule, const Columns* columns)
    : frame_(frame),
      schedule_(schedule),
      kernel_(schedule.kernel),
      columns_(columns),
      evaluator_(frame, kernel_),
      tile_totals_(kernel_.stages.size()) {
  const auto stages = static_cast<StageId>(kernel_.stages.size());
  for (StageId stage = 0; stage < stages; ++stage) {
    std::vector<int> reductions = kernel_.stages[stage].reductions;
    std::erase_if(reductions, [&](int id) { return kernel_.reductions[id].column.has_value(); });
    accumulators_.emplace_back(frame, kernel_, stage, std::move(reductions));
  }
  for (StageId stage = 0; stage < stages; ++stage) {
    const int64_t tile = schedule.stages[stage].tile;
    for (StageId child : kernel_.stages[stage].children) {
      if (tile == 0) continue;
      tile_totals_[child] = StateArray::InScratch(frame, accumulators_[child].wide_parts(), tile);
      tile_totals_[child]->is_padded = true;
    }
  }
}

Point Sweeper::Bind(StageId stage, const Point& point, AxisId axis, Value index) const {
  Point inner = point.At(axis, index);
  evaluator_.Advance(stage, inner);
  return inner;
}

Point Sweeper::Enter(StageId stage, const Point& outer) const {
  Point point = outer;
  evaluator_.Advance(stage, point);
  if (!schedule_.stages[stage].flat) return point;
  const AxisId axis = kernel_.stages[stage].axes.back();
  point = point.Spread(axis, frame_.Size(0), static_cast<int>(*kernel_.extents[axis].constant()));
  evaluator_.Advance(stage, point);
  return point;
}

Values Sweeper::Walk(StageId stage, const Point& point, const Range& range, const Values& initial,
                     Body body) const {
  const auto step = [&](Point inner, const Values& carried) {
    const State totals = RunChildren(stage, inner);
    return body(inner, totals, carried);
  };
  if (schedule_.LoopAxes(stage).empty()) return step(point, initial);
  const int64_t length = schedule_.stages[stage].tile;
  if (length == 0) return ForEachStep(frame_, point, SteppingOf(stage), range, initial, step);
  return frame_.builder().For(
      range.begin, range.end, frame_.Size(length), initial, [&](Value begin, const Values& before) {
        const Range tile{begin, Min(begin + length, range.end)};
        SweepTile(stage, point, tile);
        return ForEachStep(frame_, point, SteppingOf(stage), tile, before,
                           [&](Point inner, const Values& carried) {
                             const State totals = ReadTile(
                                 stage, kernel_.stages[stage].children.size(), inner, tile);
                             return body(inner, totals, carried);
                           });
      });
}

State Sweeper::Conclude(StageId stage, Point& point, const State& block, Value origin) const {
  for (const Prefetch& prefetch : schedule_.stages[stage].prefetches)
    EmitPrefetch(frame_, point, prefetch);
  evaluator_.Advance(stage, point);
  // Lanes that an outer stage has masked are never merged with others, so they may run on.
  const State next = accumulators_[stage].Update(
      block, point, origin, schedule_.stages[stage].width > 1 ? point.Mask() : std::nullopt);
  if (columns_ != nullptr) columns_->Update(stage, point);
  evaluator_.Store(stage, point, schedule_.stages[stage].streamings);
  return next;
}

Stepping Sweeper::SteppingOf(StageId stage) const {
  const AxisId axis = schedule_.LoopAxes(stage).back();
  return {axis, kernel_.extents[axis], schedule_.stages[stage].width,
          schedule_.stages[stage].tail_width};
}

Range Sweeper::RangeOf(AxisId axis) const {
  if (chunk_ && schedule_.chunks->axis == axis) return *chunk_;
  return {frame_.Size(0), frame_.Size(kernel_.extents[axis])};
}

// As far out as whole inner loops fit in a block.
Sweeper::Blocking Sweeper::BlockingOf(StageId stage) const {
  const std::vector<AxisId> axes = schedule_.LoopAxes(stage);
  const StageSchedule& own = schedule_.stages[stage];
  int64_t steps_left = own.block_steps;
  int64_t width = own.width;
  size_t level = std::max<size_t>(axes.size(), 1) - 1;
  for (; level > 0; --level) {
    const std::optional<int64_t> steps = CeilDiv(kernel_.extents[axes[level]], width).constant();
    if (!steps || *steps > steps_left) break;
    steps_left /= std::max<int64_t>(*steps, 1);
    width = 1;
  }
  return {level, steps_left * width};
}

State Sweeper::Sweep(StageId stage, const Point& outer) const {
  const Point point = Enter(stage, outer);
  const Accumulators& accumulators = accumulators_[stage];
  const std::vector<AxisId> axes = schedule_.LoopAxes(stage);
  const Range all = axes.empty() ? Range{frame_.Size(0), frame_.Size(1)} : RangeOf(axes.front());
  if (accumulators.empty()) return Feed(stage, 0, point, all, {}, all.begin);
  const Blocking blocking = BlockingOf(stage);
  const std::optional<int64_t> extent = axes.empty() ? 1 : kernel_.extents[axes.front()].constant();
  if (blocking.level == 0 && extent && *extent <= blocking.length)
    return RunBlock(stage, point, all, outer.lanes());

  const int lanes = point.lanes() * schedule_.stages[stage].tail_width;
  const State total =
      ForEachBlock(stage, 0, point, accumulators.EmptyTotal(lanes),
                   [&](const Point& start, const Range& range, const State& before) {
                     return accumulators.Merge(before, RunBlock(stage, start, range, lanes));
                   });
  return accumulators.Fold(total, outer.lanes());
}

Values Sweeper::ForEachBlock(StageId stage, size_t level, const Point& point, const Values& initial,
                             BlockBody body) const {
  const Blocking blocking = BlockingOf(stage);
  const AxisId axis = schedule_.LoopAxes(stage)[level];
  const Range range = RangeOf(axis);
  const bool cuts_here = level == blocking.level;
  return frame_.builder().For(
      range.begin, range.end, frame_.Size(cuts_here ? blocking.length : 1), initial,
      [&](Value index, const Values& carried) {
        const bool is_always_full = range.end.known() && *range.end.known() % blocking.length == 0;
        const Value end = index + blocking.length;
        if (cuts_here)
          return body(point, {index, is_always_full ? end : Min(end, range.end)}, carried);
        return ForEachBlock(stage, level + 1, Bind(stage, point, axis, index), carried, body);
      });
}

State Sweeper::RunBlock(StageId stage, const Point& point, const Range& range, int lanes) const {
  const Accumulators& accumulators = accumulators_[stage];
  const State empty = accumulators.EmptyBlock(point.lanes() * schedule_.stages[stage].width);
  return accumulators.Close(Feed(stage, BlockingOf(stage).level, point, range, empty, range.begin),
                            range.begin, lanes);
}

State Sweeper::Feed(StageId stage, size_t level, const Point& point, const Range& range,
                    const State& block, Value origin) const {
  const std::vector<AxisId> axes = schedule_.LoopAxes(stage);
  if (level + 1 >= axes.size()) {
    return Walk(stage, point, range, block, [&](Point& inner, const State&, const State& before) {
      return Conclude(stage, inner, before, origin);
    });
  }
  return frame_.builder().For(
      range.begin, range.end, frame_.Size(1), block, [&](Value index, const State& before) {
        return Feed(stage, level + 1, Bind(stage, point, axes[level], index),
                    RangeOf(axes[level + 1]), before, origin);
      });
}

State Sweeper::RunChildren(StageId stage, Point& point) const {
  const std::vector<StageId>& children = kernel_.stages[stage].children;
  if (chunk_) point.indices[schedule_.chunk_axis] = chunk_->begin;
  if (!children.empty() && !point.lane_axis && schedule_.Lanes(stage) > 1) {
    point.lane_axis = schedule_.lane_axis;
    point.indices[schedule_.lane_axis] = frame_.Size(0);
    point.numbered_lanes = point.lanes();
  }
  RunTranspositions(stage, point, /*stores=*/false);
  State totals;
  for (StageId child : children) {
    evaluator_.Advance(child, point);
    totals = Sweep(child, point);
    accumulators_[child].Finish(totals, point);
    for (const Store& store : kernel_.stages[child].stores) {
      if (store.site.in_row_buffer) point.filled_rows[store.site.buffer] = true;
    }
  }
  RunTranspositions(stage, point, /*stores=*/true);
  return totals;
}

void Sweeper::RunTranspositions(StageId stage, Point& point, bool stores) const {
  for (const Transposition& transposition : schedule_.stages[stage].transpositions) {
    if (transposition.is_store != stores) continue;
    Transpose(frame_, evaluator_, kernel_, transposition, kernel_.stages[stage].axes.back(),
              RangeOf(transposition.axis), point);
    point.filled_rows[transposition.in_scratch.buffer] = true;
  }
}

void Sweeper::SweepTile(StageId stage, const Point& point, const Range& tile) const {
  const Stepping stepping = SteppingOf(stage);
  const Affine index = Affine::OfAxis(stepping.axis);
  const Value shift = 0 - tile.begin;
  const std::vector<StageId>& children = kernel_.stages[stage].children;
  for (size_t position = 0; position < children.size(); ++position) {
    const StageId child = children[position];
    const Accumulators& accumulators = accumulators_[child];
    const StateArray& totals = *tile_totals_[child];
    if (!accumulators.empty()) {
      ForEachStep(frame_, point, stepping, tile, [&](const Point& inner) {
        totals.Store(frame_, inner, index, shift, accumulators.EmptyTotal(inner.lanes()));
      });
    }
    ForEachBlock(child, 0, Enter(child, point), {},
                 [&](const Point& start, const Range& rows, const Values&) {
                   ForEachStep(frame_, start, stepping, tile, [&](Point inner) {
                     ReadTile(stage, position, inner, tile);
                     evaluator_.Advance(child, inner);
                     const State block = RunBlock(child, inner, rows, inner.lanes());
                     totals.Store(
                         frame_, inner, index, shift,
                         accumulators.Merge(totals.Load(frame_, inner, index, shift), block));
                   });
                   return Values{};
                 });
  }
}

State Sweeper::ReadTile(StageId stage, size_t count, Point& point, const Range& tile) const {
  State totals;
  for (size_t position = 0; position < count; ++position) {
    const StageId child = kernel_.stages[stage].children[position];
    totals = tile_totals_[child]->Load(frame_, point, Affine::OfAxis(SteppingOf(stage).axis),
                                       0 - tile.begin);
    accumulators_[child].Finish(totals, point);
  }
  return totals;
}

}  // namespace smelt
