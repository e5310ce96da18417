#include "compiler/lowering/lower.h"

#include <algorithm>
#include <utility>

#include "compiler/lowering/columns.h"
#include "compiler/lowering/rows.h"
#include "compiler/lowering/sweeper.h"

namespace smelt {
namespace {

using loops::Value;
using loops::Values;

// An elementwise row as short as this is not cut into units, so that its loop has constant bounds.
constexpr int64_t kMaxWholeRow = 1024;
constexpr int64_t kCyclesPerMerge = 2;

Range UnitsOfCall(Frame& frame) { return {frame.builder().FirstUnit(), frame.builder().EndUnit()}; }

int64_t PieceOfRow(const Schedule& schedule) {
  const StageSchedule& root = schedule.stages[kRoot];
  const std::vector<AxisId> axes = schedule.LoopAxes(kRoot);
  if (root.tile > 0) return root.tile;
  if (axes.size() > 1 && schedule.kernel.root().children.empty()) {
    const int64_t extent = schedule.kernel.extents[axes.back()].constant().value_or(0);
    if (extent > 0 && extent <= kMaxWholeRow) return extent;
  }
  return root.width;
}

void RunRows(Frame& frame, const Sweeper& sweeper, const RowUnits& rows, const Range& units) {
  rows.ForEachRun(
      frame, sweeper, units, [&](Value /*chunk*/, const Point& start, const Range& steps) {
        sweeper.Walk(kRoot, start, steps, {}, [&](Point& point, const State&, const Values&) {
          return sweeper.Conclude(kRoot, point, {}, steps.begin);
        });
      });
}

LoweredKernel LowerWhole(const Schedule& schedule, const Target& target) {
  Frame frame(target);
  const RowUnits rows(schedule, 1, PieceOfRow(schedule));
  RunRows(frame, Sweeper(frame, schedule, nullptr), rows, UnitsOfCall(frame));
  return {{std::move(frame).Finish(rows.count(), schedule.cycles)}};
}

// The root's only child runs in chunks. If there turns out to be just one, the sweep finishes the
// rows itself and the merge has no units.
class ChunkedLowering {
 public:
  ChunkedLowering(const Schedule& schedule, const Target& target, int partials)
      : schedule_(schedule),
        kernel_(schedule.kernel),
        chunks_(*schedule.chunks),
        target_(target),
        partials_(partials),
        child_(kernel_.root().children.front()),
        rows_(kernel_.PointCount(kernel_.root().axes)),
        row_index_(kernel_.FlatIndex(kernel_.root().axes)),
        needs_merge_(Min(chunks_.count - 1, 1)) {}

  LoweredKernel Run() const {
    Frame frame(target_);
    const Dim bytes = StateArray::Bytes(
        Accumulators(frame, kernel_, child_, kernel_.stages[child_].reductions).wide_parts(),
        partial_count());
    LoweredKernel lowered{{Sweep()}, bytes};
    if (!kernel_.root().stores.empty()) lowered.phases.push_back(Merge());
    return lowered;
  }

 private:
  Dim partial_count() const { return rows_ * chunks_.count * needs_merge_; }

  StateArray Partials(const Sweeper& sweeper) const {
    return {sweeper.accumulators(child_).wide_parts(), partial_count(), partials_, 0};
  }

  LoweredPhase Sweep() const {
    Frame frame(target_);
    Sweeper sweeper(frame, schedule_, nullptr);
    const StateArray partials = Partials(sweeper);
    const RowUnits rows(schedule_, chunks_.count, PieceOfRow(schedule_));
    rows.ForEachRun(
        frame, sweeper, UnitsOfCall(frame),
        [&](Value chunk, const Point& start, const Range& steps) {
          const Value length = frame.Size(chunks_.length);
          sweeper.Confine({chunk * length, Min((chunk * length) + length,
                                               frame.Size(kernel_.extents[*chunks_.axis]))});
          sweeper.Walk(
              kRoot, start, steps, {}, [&](Point& point, const State& totals, const Values&) {
                const auto store_totals = [&] {
                  partials.Store(frame, point, row_index_, chunk * frame.Size(rows_), totals);
                  return Values{};
                };
                return frame.builder().If(frame.Size(needs_merge_) > 0, store_totals, [&] {
                  return sweeper.Conclude(kRoot, point, {}, chunk);
                });
              });
        });
    return std::move(frame).Finish(rows.count(), schedule_.cycles);
  }

  LoweredPhase Merge() const {
    Frame frame(target_);
    const Sweeper sweeper(frame, schedule_, nullptr);
    const StateArray partials = Partials(sweeper);
    const Accumulators& accumulators = sweeper.accumulators(child_);
    const auto finish = [&](Point point) {
      accumulators.Finish(
          MergeChunks(frame, accumulators, partials, point, row_index_, rows_, chunks_.count),
          point);
      sweeper.Conclude(kRoot, point, {}, frame.Size(0));
    };
    // Little time is spent here, so the code is kept small.
    const int width = schedule_.stages[kRoot].tail_width;
    const RowUnits rows(schedule_, 1, width);
    rows.ForEachRun(frame, sweeper, UnitsOfCall(frame),
                    [&](Value /*chunk*/, const Point& start, const Range& steps) {
                      if (schedule_.LoopAxes(kRoot).empty()) return finish(start);
                      Stepping stepping = sweeper.SteppingOf(kRoot);
                      stepping.width = width;
                      ForEachStep(frame, start, stepping, steps, finish);
                    });
    return std::move(frame).Finish(
        rows.count() * needs_merge_,
        rows.count() * chunks_.count * kCyclesPerMerge * std::ssize(accumulators.wide_parts()));
  }

  const Schedule& schedule_;
  const Kernel& kernel_;
  const Chunks& chunks_;
  const Target& target_;
  int partials_;
  StageId child_;
  Dim rows_;
  Affine row_index_;
  Dim needs_merge_;
};

LoweredKernel LowerWithColumns(const Schedule& schedule, const Target& target, int partials) {
  const Chunks& chunks = *schedule.chunks;
  Frame sweep(target);
  const Columns columns(sweep, schedule, partials);
  const Sweeper sweeper(sweep, schedule, &columns);
  const RowUnits rows(schedule, 1, 1);
  const Range units = UnitsOfCall(sweep);
  const int64_t block_rows = std::min(kAccurateBlockSteps, target.thresholds.block_steps);
  sweep.builder().For(units.begin, units.end, sweep.Size(1), [&](Value chunk) {
    columns.StartChunk(chunk);
    const Value begin = chunk * sweep.Size(chunks.length);
    const Value end = Min(begin + sweep.Size(chunks.length), sweep.Size(rows.count()));
    sweep.builder().For(begin, end, sweep.Size(block_rows), [&](Value block) {
      RunRows(sweep, sweeper, rows, {block, Min(block + block_rows, end)});
      columns.CloseBlock(chunk);
    });
  });

  Frame merge(target);
  const Range steps = UnitsOfCall(merge);
  Columns(merge, schedule, partials)
      .Finish({steps.begin * Columns::kStep, steps.end * Columns::kStep});
  const Dim merge_units = CeilDiv(columns.column_count(), Columns::kStep);
  return {{std::move(sweep).Finish(chunks.count, schedule.cycles),
           std::move(merge).Finish(merge_units, merge_units * chunks.count * kCyclesPerMerge)},
          columns.partial_bytes()};
}

}  // namespace

LoweredKernel Lower(const Schedule& schedule, const Target& target, int partials) {
  if (!schedule.chunks) return LowerWhole(schedule, target);
  if (schedule.chunks->axis) return ChunkedLowering(schedule, target, partials).Run();
  return LowerWithColumns(schedule, target, partials);
}

}  // namespace smelt
