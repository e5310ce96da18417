#include "compiler/lowering/columns.h"

namespace smelt {

using loops::Value;

Columns::Columns(Frame& frame, const Schedule& schedule, int partials)
    : frame_(frame), schedule_(schedule), index_(Affine::OfAxis(schedule.lane_axis)) {
  const Kernel& kernel = schedule.kernel;
  for (StageId stage = 0; stage < std::ssize(kernel.stages); ++stage) {
    for (int id : kernel.stages[stage].reductions) {
      if (!kernel.reductions[id].column) continue;
      const Dim count = stage == kRoot ? 1 : kernel.PointCount(kernel.stages[stage].axes);
      const Dim of_all_chunks = count * schedule.chunks->count;
      Accumulators accumulators(frame, kernel, stage, {id});
      StateArray block = StateArray::InScratch(frame, accumulators.narrow_parts(), count);
      StateArray totals(accumulators.wide_parts(), of_all_chunks, partials, partial_bytes_);
      partial_bytes_ += StateArray::Bytes(accumulators.wide_parts(), of_all_chunks);
      columns_.push_back(
          {stage, id, count, std::move(accumulators), std::move(block), std::move(totals)});
    }
  }
}

Dim Columns::column_count() const {
  Dim most = 0;
  for (const Column& column : columns_) most = Max(most, column.count);
  return most;
}

void Columns::StartChunk(Value chunk) const {
  for (const Column& column : columns_) {
    ForEachColumn(column, All(column), [&](const Point& point) {
      column.block.Store(frame_, point, index_, frame_.Size(0),
                         column.accumulators.EmptyBlock(point.lanes()));
      column.totals.Store(frame_, point, index_, chunk * frame_.Size(column.count),
                          column.accumulators.EmptyTotal(point.lanes()));
    });
  }
}

void Columns::Update(StageId stage, const Point& point) const {
  const Value zero = frame_.Size(0);
  for (const Column& column : columns_) {
    if (column.stage != stage) continue;
    const Reduction& reduction = schedule_.kernel.reductions[column.reduction];
    Affine index = reduction.column->position;
    for (Affine::Term& term : index.axes) term.stride = term.stride / ByteSize(reduction.dtype);
    const State before = column.block.Load(frame_, point, index, zero);
    column.block.Store(frame_, point, index, zero, column.accumulators.Update(before, point, zero));
  }
}

void Columns::CloseBlock(Value chunk) const {
  const Value zero = frame_.Size(0);
  for (const Column& column : columns_) {
    const Accumulators& accumulators = column.accumulators;
    const Value first = chunk * frame_.Size(column.count);
    ForEachColumn(column, All(column), [&](const Point& point) {
      const State block =
          accumulators.Close(column.block.Load(frame_, point, index_, zero), zero, point.lanes());
      column.totals.Store(
          frame_, point, index_, first,
          accumulators.Merge(column.totals.Load(frame_, point, index_, first), block));
      column.block.Store(frame_, point, index_, zero, accumulators.EmptyBlock(point.lanes()));
    });
  }
}

void Columns::Finish(const Range& range) const {
  for (const Column& column : columns_) {
    const Reduction& reduction = schedule_.kernel.reductions[column.reduction];
    const Value count = frame_.Size(column.count);
    frame_.builder().If(range.begin < count, [&] {
      ForEachColumn(column, {range.begin, Min(range.end, count)}, [&](Point point) {
        const State total = MergeChunks(frame_, column.accumulators, column.totals, point, index_,
                                        column.count, schedule_.chunks->count);
        column.accumulators.Finish(total, point);
        const Location site{{reduction.column->buffer}, index_ * ByteSize(reduction.dtype)};
        StoreElement(frame_, point, site, *point.results[column.reduction]);
      });
    });
  }
}

void Columns::ForEachColumn(const Column& column, const Range& range,
                            absl::FunctionRef<void(Point)> body) const {
  ForEachStep(frame_, Point(schedule_.kernel), {schedule_.lane_axis, column.count, kStep, kStep},
              range, body);
}

Range Columns::All(const Column& column) const {
  return {frame_.Size(0), frame_.Size(column.count)};
}

}  // namespace smelt
