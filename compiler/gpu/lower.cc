#include "compiler/gpu/lower.h"

#include <utility>

#include "compiler/gpu/sweeper.h"

namespace smelt::gpu {
namespace {

using loops::Value;

// One phase in the making.
struct Launch {
  Launch(const Schedule& schedule, const Teams& teams, const Target& target, int partials)
      : frame(target), sweeper(frame, schedule, teams, partials), partials(partials) {}

  Value unit() { return frame.builder().FirstUnit(); }

  // Each chunk has a run of `results` totals.
  StateArray Totals(const Accumulators& accumulators, const Dim& results, const Chunks& chunks) {
    const Dim offset = sweeper.evaluator().row_memory_bytes() + total_bytes;
    total_bytes += StateArray::Bytes(accumulators.wide_parts(), results * chunks.count);
    return {accumulators.wide_parts(), results * chunks.count, partials, offset};
  }

  // The totals at `index` of all chunks, in every member of the second team.
  State MergeChunks(const Accumulators& accumulators, const StateArray& totals, const Point& point,
                    const Affine& index, const Dim& results, const Chunks& chunks) {
    ThreadBlock& thread_block = sweeper.thread_block();
    const State own = frame.builder().For(
        thread_block.Member(1), frame.Size(chunks.count), frame.Size(thread_block.team(1).size),
        accumulators.EmptyTotal(point.lanes()), [&](Value chunk, const State& before) {
          return accumulators.Merge(before,
                                    totals.Load(frame, point, index, chunk * frame.Size(results)));
        });
    return accumulators.Fold(own, point.lanes(), thread_block.Joiner(1));
  }

  LoweredKernel Finish(const Dim& units, int resident_blocks = 0) && {
    const Dim bytes = sweeper.evaluator().row_memory_bytes() + total_bytes;
    return {
        {std::move(frame).FinishForGpu(units, sweeper.thread_block().threads(), resident_blocks)},
        bytes};
  }

  Frame frame;
  Sweeper sweeper;
  int partials;
  Dim total_bytes;
};

LoweredKernel Then(LoweredKernel sweep, LoweredKernel merge) {
  sweep.phases.push_back(std::move(merge.phases.front()));
  return sweep;
}

LoweredKernel LowerWhole(const Schedule& schedule, const Target& target, int partials) {
  Launch launch(schedule, schedule.teams, target, partials);
  const int count = schedule.stages[kRoot].unroll;
  const int rows = count * schedule.teams[0].size;
  std::vector<Step> steps = launch.sweeper.PlaceRows(launch.unit() * rows, count);
  launch.sweeper.Run(kRoot, steps, {}, launch.frame.Size(0));
  return std::move(launch).Finish(CeilDiv(schedule.PointCount(kRoot), rows),
                                  schedule.resident_blocks);
}

// A thread block has some rows and one chunk of the root's only child.
LoweredKernel LowerInChunks(const Schedule& schedule, const Target& target, int partials) {
  const Kernel& kernel = schedule.kernel;
  const Chunks& chunks = *schedule.chunks;
  const StageId child = kernel.root().children.front();
  const StageSchedule& root = schedule.stages[kRoot];
  const Dim results = schedule.PointCount(kRoot) * root.width;
  const Affine index = kernel.FlatIndex(kernel.root().axes) * root.width +
                       Affine::OfAxis(root.lane_axis, root.width > 1 ? 1 : 0);

  Launch sweep(schedule, schedule.teams, target, partials);
  const Dim row_groups = CeilDiv(schedule.PointCount(kRoot), schedule.teams[0].size);
  const Value chunk = sweep.unit() / sweep.frame.Size(Max(row_groups, 1));
  const Value row_group = sweep.unit() - (chunk * sweep.frame.Size(row_groups));
  Step row = sweep.sweeper.PlaceRows(row_group * schedule.teams[0].size, 1).front();
  const Value begin = chunk * sweep.frame.Size(chunks.length);
  const Value end =
      Min(begin + sweep.frame.Size(chunks.length), sweep.frame.Size(schedule.PointCount(child)));
  const State total = sweep.sweeper.Sweep(child, row, {begin, end});
  const StateArray written = sweep.Totals(sweep.sweeper.accumulators(child), results, chunks);
  sweep.frame.builder().If(row.is_live & sweep.sweeper.thread_block().Leads(0), [&] {
    written.Store(sweep.frame, row.point, index, chunk * sweep.frame.Size(results), total);
  });
  LoweredKernel swept =
      std::move(sweep).Finish(row_groups * chunks.count, schedule.resident_blocks);
  if (kernel.root().stores.empty()) return swept;

  Launch merge(schedule, chunks.merge_teams, target, partials);
  const int rows = chunks.merge_teams[0].size;
  const Accumulators& accumulators = merge.sweeper.accumulators(child);
  row = merge.sweeper.PlaceRows(merge.unit() * rows, 1).front();
  accumulators.Finish(merge.MergeChunks(accumulators, merge.Totals(accumulators, results, chunks),
                                        row.point, index, results, chunks),
                      row.point);
  merge.sweeper.Conclude(row);
  return Then(std::move(swept), std::move(merge).Finish(CeilDiv(schedule.PointCount(kRoot), rows)));
}

Dim ColumnCount(const Schedule& schedule, StageId stage) {
  return stage == kRoot ? 1 : schedule.PointCount(stage) * schedule.stages[stage].width;
}

// Calls `body` for each step of a range of rows, with the columns' blocks carried along.
void ForEachRowStep(Launch& launch, const Range& range, int step,
                    absl::FunctionRef<void(Value first)> body) {
  const auto gather = [&] {
    State all;
    for (const Sweeper::Column& column : launch.sweeper.columns()) {
      for (const State& block : column.blocks) all.insert(all.end(), block.begin(), block.end());
    }
    return all;
  };
  const auto scatter = [&](const State& all) {
    auto next = all.begin();
    for (Sweeper::Column& column : launch.sweeper.columns()) {
      for (State& block : column.blocks) {
        for (Value& part : block) part = *next++;
      }
    }
  };
  scatter(launch.frame.builder().For(range.begin, range.end, launch.frame.Size(step), gather(),
                                     [&](Value first, const State& carried) {
                                       scatter(carried);
                                       body(first);
                                       return gather();
                                     }));
}

// A thread block has a chunk of rows. Each thread keeps the blocks of its own columns in registers.
LoweredKernel SweepWithColumns(const Schedule& schedule, const Target& target, int partials) {
  const Chunks& chunks = *schedule.chunks;
  Launch launch(schedule, schedule.teams, target, partials);
  Frame& frame = launch.frame;
  Sweeper& sweeper = launch.sweeper;
  const Value zero = frame.Size(0);
  const Value begin = launch.unit() * frame.Size(chunks.length);
  const Value end = Min(begin + frame.Size(chunks.length), frame.Size(schedule.PointCount(kRoot)));
  const int count = schedule.stages[kRoot].unroll;
  const int rows = count * schedule.teams[0].size;
  ForEachRowStep(launch, {begin, end}, rows, [&](Value first) {
    if (schedule.prefetches_rows) {
      frame.builder().If(first + rows < end,
                         [&] { sweeper.Prefetch(sweeper.PlaceRows(first + rows, 1).front()); });
    }
    std::vector<Step> steps = sweeper.PlaceRows(first, count);
    sweeper.Run(kRoot, steps, {}, zero);
  });

  for (const auto& [stage, accumulators, blocks] : sweeper.columns()) {
    const Dim results = ColumnCount(schedule, stage);
    const StateArray totals = launch.Totals(accumulators, results, chunks);
    const Reduction& reduction = accumulators.reduction(0);
    Affine index = reduction.column->position;
    for (Affine::Term& term : index.axes) term.stride = term.stride / ByteSize(reduction.dtype);
    const std::vector<Step> steps =
        stage == kRoot
            ? std::vector{sweeper.Start()}
            : sweeper.Place(stage, sweeper.Start(), zero, static_cast<int>(blocks.size()),
                            frame.Size(schedule.PointCount(stage)));
    const Value leads = Eq(sweeper.thread_block().Member(0), 0) &
                        sweeper.thread_block().Leads(schedule.stages[stage].depth);
    for (size_t number = 0; number < steps.size(); ++number) {
      const Point& point = steps[number].point;
      const State total = accumulators.Fold(accumulators.Close(blocks[number], zero, point.lanes()),
                                            point.lanes(), sweeper.thread_block().Joiner(0));
      frame.builder().If(steps[number].is_live & leads, [&] {
        totals.Store(frame, point, index, launch.unit() * frame.Size(results), total);
      });
    }
  }
  return std::move(launch).Finish(chunks.count);
}

LoweredKernel MergeColumns(const Schedule& schedule, const Target& target, int partials) {
  const Chunks& chunks = *schedule.chunks;
  Launch launch(schedule, chunks.merge_teams, target, partials);
  Frame& frame = launch.frame;
  const ThreadBlock& thread_block = launch.sweeper.thread_block();
  const Value first = launch.unit() * thread_block.team(0).size;
  const Value column = first + thread_block.Member(0);
  Dim most = 0;
  for (const Sweeper::Column& reduced : launch.sweeper.columns()) {
    const Accumulators& accumulators = reduced.accumulators;
    const Dim results = ColumnCount(schedule, reduced.stage);
    const StateArray totals = launch.Totals(accumulators, results, chunks);
    most = Max(most, results);
    frame.builder().If(first < frame.Size(results), [&] {
      // An axis of the point's own numbers the columns.
      Point point(schedule.kernel);
      const Affine index = Affine::OfAxis(static_cast<AxisId>(point.indices.size()));
      point.indices.emplace_back(Min(column, frame.Size(results - 1)));
      const State total = launch.MergeChunks(accumulators, totals, point, index, results, chunks);
      const Reduction& reduction = accumulators.reduction(0);
      frame.builder().If((column < frame.Size(results)) & thread_block.Leads(0), [&] {
        StoreElement(frame, point, {{reduction.column->buffer}, index * ByteSize(reduction.dtype)},
                     accumulators.ResultsOf(total).front().front());
      });
    });
  }
  return std::move(launch).Finish(CeilDiv(most, thread_block.team(0).size));
}

}  // namespace

LoweredKernel Lower(const Schedule& schedule, const Target& target, int partials) {
  if (schedule.kernel.HasColumnReductions()) {
    return Then(SweepWithColumns(schedule, target, partials),
                MergeColumns(schedule, target, partials));
  }
  return (schedule.chunks ? LowerInChunks : LowerWhole)(schedule, target, partials);
}

}  // namespace smelt::gpu
