#include "compiler/gpu/sweeper.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "compiler/gpu/survey.h"

namespace smelt::gpu {
namespace {

using loops::Value;

// Folds what the builder leaves, so that a step which needs no guard gets no branch.
Value Both(Value a, Value b) {
  if (a.known() == 1) return b;
  return b.known() == 1 ? a : a & b;
}

std::optional<Value> AsMask(Value condition) {
  return condition.known() == 1 ? std::nullopt : std::optional(condition);
}

}  // namespace

Sweeper::Sweeper(Frame& frame, const Schedule& schedule, const Teams& teams, int temporary)
    : frame_(frame),
      schedule_(schedule),
      kernel_(schedule.kernel),
      evaluator_(frame, kernel_, schedule.first_row_axis ? std::nullopt : std::optional(temporary)),
      thread_block_(frame, teams) {
  for (StageId stage = 0; stage < std::ssize(kernel_.stages); ++stage) {
    needed_within_.push_back(NeededWithin(kernel_, stage));
    std::vector<int> along_rows;
    for (const int id : kernel_.stages[stage].reductions) {
      if (!kernel_.reductions[id].column) {
        along_rows.push_back(id);
        continue;
      }
      const StageSchedule& own = schedule.stages[stage];
      Accumulators accumulators(frame, kernel_, stage, {id});
      std::vector<State> blocks(stage == kRoot ? 1 : own.unroll,
                                accumulators.EmptyBlock(own.width));
      columns_.push_back({stage, std::move(accumulators), std::move(blocks)});
    }
    accumulators_.emplace_back(frame, kernel_, stage, std::move(along_rows));
  }
}

Step Sweeper::Start() const {
  const Value yes = frame_.builder().Constant(DType::kBool, int64_t{1});
  return {Point(kernel_), yes, yes};
}

int Sweeper::TeamSize(StageId stage) const {
  return thread_block_.team(schedule_.stages[stage].depth).size;
}

std::vector<Step> Sweeper::Place(StageId stage, const Step& outer, Value first, int count,
                                 std::optional<Value> end) const {
  const StageSchedule& own = schedule_.stages[stage];
  const int team = TeamSize(stage);
  const Value member = team == 1 ? frame_.Size(0) : thread_block_.Member(own.depth);
  std::vector<Step> steps;
  for (int number = 0; number < count; ++number) {
    Step& step = steps.emplace_back(Step{outer.point, Start().is_in_range, outer.is_live});
    Value position = first + member + (number * team);
    if (end && (first + ((number + 1) * team) <= *end).known() != 1) {
      step.is_in_range = position < *end;
      step.is_live = Both(outer.is_live, step.is_in_range);
      position = Select(step.is_in_range, position, *end - 1);
    }
    BindAxes(frame_, kernel_, kernel_.stages[stage].axes, position, step.point);
    if (own.width > 1) step.point = step.point.Spread(own.lane_axis, frame_.Size(0), own.width);
  }
  return steps;
}

std::vector<Step> Sweeper::PlaceRows(Value first, int count) const {
  Step start = Start();
  if (schedule_.first_row_axis) start.point.indices[*schedule_.first_row_axis] = first;
  const Dim rows = schedule_.PointCount(kRoot);
  const bool is_whole = IsMultiple(rows, count * TeamSize(kRoot));
  return Place(kRoot, start, first, count,
               is_whole ? std::nullopt : std::optional(frame_.Size(rows)));
}

void Sweeper::Fetch(StageId stage, std::vector<Step>& steps,
                    absl::FunctionRef<bool(const Expr&)> is_wanted) const {
  std::vector<bool> wanted = needed_within_[stage];
  for (size_t id = 0; id < wanted.size(); ++id)
    wanted[id] = wanted[id] && is_wanted(kernel_.exprs[id]);
  for (Step& step : steps) evaluator_.Advance(wanted, step.point);
}

State Sweeper::Run(StageId stage, std::vector<Step>& steps, State block, Value origin) {
  // A GPU has loads in flight together only if no branch or store lies between them.
  Fetch(stage, steps, std::mem_fn(&Expr::is_load));
  for (Step& step : steps) {
    RunChildren(stage, step);
    evaluator_.Advance(needed_within_[stage], step.point);
    block = accumulators_[stage].Update(block, step.point, origin, AsMask(step.is_in_range));
  }
  UpdateColumns(stage, steps);
  Store(stage, steps);
  return block;
}

void Sweeper::Conclude(Step& row) {
  evaluator_.Advance(needed_within_[kRoot], row.point);
  Store(kRoot, {row});
}

void Sweeper::RunChildren(StageId stage, Step& step) {
  const std::vector<StageId>& children = kernel_.stages[stage].children;
  // The rows before these may have used the same shared memory.
  if (stage == kRoot && schedule_.first_row_axis && schedule_.chunks) frame_.builder().Barrier();
  for (const StageId child : children) {
    const State totals =
        Sweep(child, step, {frame_.Size(0), frame_.Size(schedule_.PointCount(child))});
    accumulators_[child].Finish(totals, step.point);
    bool fills_row = false;
    for (const smelt::Store& store : kernel_.stages[child].stores) {
      if (store.site.in_row_buffer) fills_row = step.point.filled_rows[store.site.buffer] = true;
    }
    if (fills_row) frame_.builder().Barrier();
  }
  for (const StageId child : children) held_.erase(child);
}

State Sweeper::Sweep(StageId stage, Step& outer, const Range& range) {
  evaluator_.Advance(needed_within_[stage], outer.point);
  const StageSchedule& own = schedule_.stages[stage];
  const Accumulators& accumulators = accumulators_[stage];
  const int lanes = outer.point.lanes();
  const auto join = thread_block_.Joiner(own.depth);
  if (own.is_held) {
    std::vector<Step> steps = Resume(stage, outer);
    FetchRow(stage, steps);
    const State block = Run(stage, steps, accumulators.EmptyBlock(lanes * own.width), range.begin);
    held_[stage] = std::move(steps);
    return own.block_steps
               ? accumulators.Fold(accumulators.Close(block, range.begin, lanes), lanes, join)
               : accumulators.Close(block, range.begin, lanes, join);
  }
  if (accumulators.empty() || !own.block_steps)
    return accumulators.Close(Feed(stage, outer, range), range.begin * own.width, lanes, join);
  const Value length = frame_.Size(*own.block_steps * TeamSize(stage));
  const State total = frame_.builder().For(
      range.begin, range.end, length, accumulators.EmptyTotal(lanes),
      [&](Value begin, const State& before) {
        const State block = Feed(stage, outer, {begin, Min(begin + length, range.end)});
        return accumulators.Merge(before, accumulators.Close(block, begin * own.width, lanes));
      });
  return accumulators.Fold(total, lanes, join);
}

// A held stage's steps, with what earlier stages have computed at the same points.
std::vector<Step> Sweeper::Resume(StageId stage, const Step& outer) const {
  std::vector<Step> steps = Place(stage, outer, frame_.Size(0), schedule_.stages[stage].unroll,
                                  frame_.Size(schedule_.PointCount(stage)));
  for (const auto& [earlier, held] : held_) {
    if (kernel_.stages[earlier].axes != kernel_.stages[stage].axes) continue;
    for (size_t number = 0; number < steps.size(); ++number) {
      std::vector<std::optional<Element>>& values = steps[number].point.values;
      for (size_t id = 0; id < values.size(); ++id) {
        if (!values[id]) values[id] = held[number].point.values[id];
      }
    }
  }
  return steps;
}

bool Sweeper::IsLoadOfRow(const Expr& expr) const {
  return expr.kind == Expr::Kind::kLoad &&
         std::ranges::any_of(kernel_.root().axes,
                             [&](AxisId axis) { return expr.position.Uses(axis); });
}

// Asks at once for all of the row that any stage on these points needs, so that the thread block
// waits for memory once. What every row shares is in cache, and would only take registers.
void Sweeper::FetchRow(StageId stage, std::vector<Step>& steps) const {
  for (StageId other = stage; other < std::ssize(kernel_.stages); ++other) {
    if (!schedule_.stages[other].is_held ||
        kernel_.stages[other].axes != kernel_.stages[stage].axes)
      continue;
    Fetch(other, steps, [&](const Expr& expr) { return IsLoadOfRow(expr); });
  }
}

void Sweeper::Prefetch(const Step& row) const {
  std::vector<bool> is_asked(kernel_.exprs.size());
  for (const StageId stage : kernel_.root().children) {
    if (!schedule_.stages[stage].is_held) continue;
    for (const Step& step : Resume(stage, row)) {
      for (size_t id = 0; id < is_asked.size(); ++id) {
        const Expr& load = kernel_.exprs[id];
        if (is_asked[id] || !needed_within_[stage][id] || !IsLoadOfRow(load) ||
            !load.position.loaded.empty() || !step.point.Binds(load.position))
          continue;
        frame_.Prefetch({load.target}, Locate(frame_, step.point, load.position).base);
      }
    }
    for (size_t id = 0; id < is_asked.size(); ++id)
      is_asked[id] = is_asked[id] || needed_within_[stage][id];
  }
}

// The range starts at a multiple of a whole round of steps, and ends at one or at the last point.
State Sweeper::Feed(StageId stage, const Step& outer, const Range& range) {
  const StageSchedule& own = schedule_.stages[stage];
  const Dim points = schedule_.PointCount(stage);
  const int team = TeamSize(stage);
  const auto loop = [&](Value begin, Value end, int count, const State& initial) {
    const bool may_pass_end = count == 1 && !IsMultiple(points, team);
    return frame_.builder().For(
        begin, end, frame_.Size(count * team), initial, [&](Value first, const State& block) {
          std::vector<Step> steps =
              Place(stage, outer, first, count, may_pass_end ? std::optional(end) : std::nullopt);
          return Run(stage, steps, block, range.begin * own.width);
        });
  };
  const State empty = accumulators_[stage].EmptyBlock(outer.point.lanes() * own.width);
  const int round = own.unroll * team;
  if (own.unroll == 1 || IsMultiple(points, round))
    return loop(range.begin, range.end, own.unroll, empty);
  const Value tail = range.end & ~(round - 1);
  return loop(tail, range.end, 1, loop(range.begin, tail, own.unroll, empty));
}

void Sweeper::UpdateColumns(StageId stage, const std::vector<Step>& steps) {
  for (Column& column : columns_) {
    for (size_t number = 0; column.stage == stage && number < steps.size(); ++number) {
      State& block = column.blocks[stage == kRoot ? 0 : number];
      block = column.accumulators.Update(block, steps[number].point, frame_.Size(0),
                                         AsMask(steps[number].is_live));
    }
  }
}

void Sweeper::Store(StageId stage, const std::vector<Step>& steps) {
  const std::vector<smelt::Store>& stores = kernel_.stages[stage].stores;
  if (stores.empty()) return;
  // Other threads load the same elements, and must have done so.
  if (kernel_.updates_in_place) frame_.builder().Barrier();
  const int depth = schedule_.stages[stage].depth;
  for (const Step& step : steps) {
    const Value is_own = Both(step.is_live, thread_block_.Leads(depth));
    frame_.builder().If(is_own, [&] {
      for (const smelt::Store& store : stores) evaluator_.Store(store, step.point);
    });
  }
}

}  // namespace smelt::gpu
