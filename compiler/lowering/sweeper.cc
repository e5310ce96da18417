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
      if (tile > 0)
        tile_totals_[child].emplace(frame, schedule, stage, accumulators_[child].wide_parts(),
                                    TotalLanes(child));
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
        for (size_t child = 0; child < kernel_.stages[stage].children.size(); ++child)
          SweepTile(stage, child, point, tile);
        return ForEachStep(frame_, point, SteppingOf(stage), tile, before,
                           [&](Point inner, const Values& carried) {
                             const State totals = ReadTile(
                                 stage, kernel_.stages[stage].children.size(), inner, tile);
                             return body(inner, totals, carried);
                           });
      });
}

State Sweeper::Conclude(StageId stage, Point& point, const State& block, Value origin) const {
  evaluator_.Advance(stage, point);
  for (const Prefetch& prefetch : schedule_.stages[stage].prefetches)
    EmitPrefetch(frame_, point, prefetch, origin);
  // Lanes that an outer stage has masked are never merged with others, so they may run on.
  const bool masks_own_lanes =
      schedule_.stages[stage].width > 1 && point.masked_lanes == point.lanes();
  const State next = accumulators_[stage].Update(block, point, origin,
                                                 masks_own_lanes ? point.Mask() : std::nullopt);
  if (columns_ != nullptr) columns_->Update(stage, point);
  const std::vector<Streaming>& streamings = schedule_.stages[stage].streamings;
  for (size_t i = 0; i < streamings.size(); ++i) {
    const Store& store = kernel_.stages[stage].stores[i];
    const int bytes = ByteSize(kernel_.exprs[store.value].dtype);
    evaluator_.Store(store, point, Streams(frame_, point, streamings[i], store.site, bytes));
  }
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

Sweeper::Box Sweeper::WholeBox(StageId stage) const {
  Box box;
  for (AxisId axis : schedule_.LoopAxes(stage)) box.push_back(RangeOf(axis));
  return box;
}

int Sweeper::TotalLanes(StageId stage) const {
  const StageSchedule& own = schedule_.stages[stage];
  return schedule_.Lanes(stage) / own.width * own.tail_width;
}

State Sweeper::Sweep(StageId stage, const Point& outer) const {
  const Point point = Enter(stage, outer);
  const Accumulators& accumulators = accumulators_[stage];
  const Box all = WholeBox(stage);
  if (accumulators.empty()) return Feed(stage, 0, point, all, {});
  if (std::ranges::none_of(schedule_.stages[stage].block, &std::optional<Dim>::has_value))
    return RunBlock(stage, point, all, outer.lanes());

  const int lanes = outer.lanes() * TotalLanes(stage);
  const State total =
      ForEachBlock(stage, 0, point, all, accumulators.EmptyTotal(lanes),
                   [&](const Point& start, const Box& box, const State& before) {
                     return accumulators.Merge(before, RunBlock(stage, start, box, lanes));
                   });
  return accumulators.Fold(total, outer.lanes());
}

Values Sweeper::ForEachBlock(StageId stage, size_t level, const Point& point, Box box,
                             const Values& initial, BlockBody body) const {
  if (level == box.size()) return body(point, box, initial);
  const std::optional<Dim>& length = schedule_.stages[stage].block[level];
  if (!length) return ForEachBlock(stage, level + 1, point, box, initial, body);
  const Range range = box[level];
  const Value step = frame_.Size(*length);
  const bool is_always_full = (range.end % step).known() == 0;
  return frame_.builder().For(
      range.begin, range.end, step, initial, [&](Value index, const Values& carried) {
        box[level] = {index, is_always_full ? index + step : Min(index + step, range.end)};
        const bool is_one_index = *length == 1 && level + 1 < box.size();
        const Point inner =
            is_one_index ? Bind(stage, point, schedule_.LoopAxes(stage)[level], index) : point;
        return ForEachBlock(stage, level + 1, inner, box, carried, body);
      });
}

State Sweeper::RunBlock(StageId stage, const Point& point, const Box& box, int lanes) const {
  const Accumulators& accumulators = accumulators_[stage];
  const State empty = accumulators.EmptyBlock(point.lanes() * schedule_.stages[stage].width);
  return accumulators.Close(Feed(stage, 0, point, box, empty),
                            box.empty() ? frame_.Size(0) : box.back().begin, lanes);
}

State Sweeper::Feed(StageId stage, size_t level, const Point& point, const Box& box,
                    const State& block) const {
  const Range range = box.empty() ? Range{frame_.Size(0), frame_.Size(1)} : box[level];
  if (level + 1 >= box.size()) {
    return Walk(stage, point, range, block, [&](Point& inner, const State&, const State& before) {
      return Conclude(stage, inner, before, range.begin);
    });
  }
  const AxisId axis = schedule_.LoopAxes(stage)[level];
  if (point.indices[axis]) return Feed(stage, level + 1, point, box, block);
  return frame_.builder().For(
      range.begin, range.end, frame_.Size(1), block, [&](Value index, const State& before) {
        return Feed(stage, level + 1, Bind(stage, point, axis, index), box, before);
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

void Sweeper::SweepTile(StageId stage, size_t position, const Point& point,
                        const Range& tile) const {
  const StageId child = kernel_.stages[stage].children[position];
  const Accumulators& accumulators = accumulators_[child];
  const TileTotals& totals = *tile_totals_[child];
  const int lanes = TotalLanes(child);
  const auto for_each_step = [&](const Point& start, absl::FunctionRef<void(Point)> body) {
    ForEachStep(frame_, start, SteppingOf(stage), tile, body);
  };
  if (!accumulators.empty()) {
    for_each_step(point, [&](const Point& step) {
      totals.Store(step, tile, accumulators.EmptyTotal(step.lanes() * lanes));
    });
  }
  ForEachBlock(
      child, 0, point, WholeBox(child), {}, [&](const Point& start, const Box& box, const Values&) {
        for_each_step(start, [&](Point step) {
          ReadTile(stage, position, step, tile);
          const State block = RunBlock(child, Enter(child, step), box, step.lanes() * lanes);
          totals.Store(step, tile,
                       accumulators.Merge(totals.Load(step, tile, step.lanes() * lanes), block));
        });
        return Values{};
      });
  if (accumulators.empty() || lanes == 1) return;
  for_each_step(point, [&](const Point& step) {
    totals.Store(step, tile, accumulators.Fold(totals.Load(step, tile, lanes), 1));
  });
}

State Sweeper::ReadTile(StageId stage, size_t count, Point& point, const Range& tile) const {
  State totals;
  for (size_t position = 0; position < count; ++position) {
    const StageId child = kernel_.stages[stage].children[position];
    totals = tile_totals_[child]->Load(point, tile, point.lanes());
    accumulators_[child].Finish(totals, point);
  }
  return totals;
}

}  // namespace smelt
