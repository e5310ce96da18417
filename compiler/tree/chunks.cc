// The transformations that add phases, which merge partial results.

#include <algorithm>
#include <ranges>
#include <utility>

#include "compiler/machine.h"
#include "compiler/tree/editing.h"
#include "compiler/tree/search.h"
#include "compiler/tree/transformations.h"

namespace smelt::tree {
namespace {

// For each chunk, totals for so many results.
int AddPartials(Schedule& schedule, const Accumulator& like, const Dim& results,
                const Dim& chunks) {
  return schedule.Add({.stage = like.stage,
                       .reductions = like.reductions,
                       .level = Accumulator::Level::kTotal,
                       .place = Accumulator::Place::kPartials,
                       .length = results * chunks});
}

// Merges the chunks in order, and finishes the total.
Node MergeChunks(Schedule& schedule, const Slot& partial, AxisId chunk) {
  const Accumulator& like = schedule.accumulators[partial.accumulator];
  const StageId stage = like.stage;
  const Slot total{schedule.Add({stage, like.reductions, Accumulator::Level::kTotal})};
  return {Accumulate{total.accumulator},
          stage,
          {{Steps{chunk}, stage, {{Merge{total, partial}, stage}}}, {Finish{total}, stage}}};
}

// The root's loops once more. Little time is spent there, so its steps are narrow and its code
// small.
Body InRootLoops(Schedule& schedule, Body body) {
  std::vector<Node*> loops = LoopsOf(schedule, kRoot);
  loops.resize(schedule.kernel.root().axes.size());
  for (; !loops.empty(); loops.pop_back()) {
    Steps steps = *loops.back()->As<Steps>();
    if (steps.tail_width > 1) steps.width = steps.tail_width;
    Wrap(body, steps);
  }
  return body;
}

// The body that holds the last Finish, which ends it or is followed by the root's stores.
Body* HolderOfFinish(Body& body) {
  for (size_t i = body.size(); i-- > 0;) {
    if (body[i].As<Finish>() != nullptr) return &body;
    if (Body* holder = HolderOfFinish(body[i].body)) return holder;
  }
  return nullptr;
}

// A column reduction, and the axis that numbers its results.
struct Column {
  StageId stage;
  int reduction;
  AxisId axis;
  Slot block;
  Slot partial;

  Node ForAll(Body body) const {
    return {Steps{axis, tuning::kColumnsPerStep, tuning::kColumnsPerStep}, stage, std::move(body)};
  }
};

Phase MergeColumns(Schedule& schedule, const std::vector<Column>& columns, AxisId chunk) {
  Dim units = 0;
  for (const Column& column : columns)
    units = Max(units, CeilDiv(schedule.kernel.extents[column.axis], tuning::kColumnsPerStep));
  const AxisId unit = schedule.AddAxis(units);
  Body body;
  for (const Column& column : columns) {
    Node merge = column.ForAll({MergeChunks(schedule, column.partial, chunk),
                                {WriteColumn{column.reduction, column.axis}, column.stage}});
    Wrap(merge, Piece{Cut::kChunk, column.axis, tuning::kColumnsPerStep, unit});
    Wrap(merge, Guard{Affine{schedule.kernel.extents[column.axis]} +
                      Affine::OfAxis(unit, -tuning::kColumnsPerStep)});
    body.push_back(std::move(merge));
  }
  Wrap(body, Steps{unit});
  return {unit, std::move(body)};
}

}  // namespace

void CutIntoChunks(Schedule& schedule, AxisId axis, const Chunks& chunks,
                   std::optional<AxisId> within) {
  Body& at_row = BodyOf(schedule, kRoot);
  const auto stores = static_cast<ptrdiff_t>(schedule.kernel.root().stores.size());
  const Body writes(at_row.end() - stores, at_row.end());
  at_row.erase(at_row.end() - stores, at_row.end());
  const std::vector<Node*> rows = LoopsOf(schedule, kRoot);
  const auto outer = std::ranges::find(
      rows, within, [](const Node* loop) { return std::optional(loop->As<Steps>()->axis); });
  Body& repeated = within ? (*outer)->body : schedule.phases.front().body;
  const AxisId chunk =
      ForEachPiece(schedule, repeated, Cut::kChunk, axis, chunks.length, chunks.count);
  if (writes.empty()) return;

  const Kernel& kernel = schedule.kernel;
  const StageId child = kernel.root().children.front();
  const Dim has_several = chunks.count - 1;
  Body* holder = &BodyOf(schedule, kRoot);
  if (holder == &repeated) holder = &holder->front().body.front().body;
  Body if_alone = writes;
  Body merge = writes;
  if (!kernel.stages[child].reductions.empty()) {
    holder = HolderOfFinish(*holder);
    const Slot total = holder->back().As<Finish>()->slot;
    const Dim rows = kernel.PointCount(kernel.root().axes);
    const Slot partial{
        AddPartials(schedule, schedule.accumulators[total.accumulator], rows, chunks.count),
        kernel.FlatIndex(kernel.root().axes) + Affine::OfAxis(chunk, rows)};
    schedule.accumulators.back().condition = has_several;
    if_alone.insert(if_alone.begin(), holder->back());
    holder->back() = {Guard{{has_several}}, child, {{Move{partial, total}, child}}};
    merge.insert(merge.begin(), MergeChunks(schedule, partial, chunk));
  }
  holder->push_back({Guard{{1 - has_several}}, kRoot, std::move(if_alone)});
  merge = InRootLoops(schedule, std::move(merge));
  schedule.phases.push_back({.body = std::move(merge), .condition = has_several});
}

void CutStagesIntoChunks(Schedule& schedule, const std::vector<int64_t>& lengths) {
  const Kernel& kernel = schedule.kernel;
  const Dim rows = kernel.PointCount(kernel.root().axes);
  const Affine row = kernel.FlatIndex(kernel.root().axes);
  Body at_row = std::exchange(BodyOf(schedule, kRoot), {});
  std::vector<Phase> phases;
  const auto add_phase = [&](Body body) {
    phases.push_back({.body = InRootLoops(schedule, std::move(body))});
  };
  // Of the stages so far.
  Body results;
  for (size_t child = 0; child < lengths.size(); ++child) {
    Node& sweep = at_row[child];
    const StageId stage = sweep.stage;
    const AxisId axis = kernel.stages[stage].axes.front();
    const Dim count = CeilDiv(kernel.extents[axis], lengths[child]);
    const AxisId chunk = schedule.AddAxis(count);
    Body body = results;
    std::optional<Node> merge;
    if (!kernel.stages[stage].reductions.empty()) {
      const Slot own = sweep.body.back().As<Finish>()->slot;
      const Accumulator like = schedule.accumulators[own.accumulator];
      const Slot partial{AddPartials(schedule, like, rows, count),
                         row * count + Affine::OfAxis(chunk)};
      const Slot merged{AddPartials(schedule, like, rows, 1), row};
      sweep.body.back().action = Move{partial, own};
      merge = MergeChunks(schedule, partial, chunk);
      merge->body.back().action = Move{merged, merge->body.back().As<Finish>()->slot};
      results.push_back({Finish{merged}, stage});
    }
    body.push_back({Piece{Cut::kChunk, axis, lengths[child], chunk}, kRoot, {std::move(sweep)}});
    Wrap(body, Steps{chunk});
    add_phase(std::move(body));
    if (merge) add_phase({*std::move(merge)});
  }
  if (!kernel.root().stores.empty()) {
    results.insert(results.end(), at_row.begin() + std::ssize(lengths), at_row.end());
    add_phase(std::move(results));
  }
  schedule.phases = std::move(phases);
}

void MergeInSecondPhase(Schedule& schedule, StageId stage, int64_t length, Accumulator::Level level,
                        int64_t merged_rows) {
  const Kernel& kernel = schedule.kernel;
  const std::vector<StageId> around = StagesAround(kernel, stage);
  std::vector<AxisId> kept;
  for (StageId outer : around | std::views::reverse)
    std::ranges::copy(kernel.stages[outer].axes, std::back_inserter(kept));
  const AxisId axis = kernel.stages[stage].axes.back();
  const Dim count = CeilDiv(kernel.extents[axis], length);
  const AxisId chunk = schedule.AddAxis(count);

  Node& sweep = NodeOf(schedule, stage);
  const Slot block = sweep.body.back().As<Finish>()->slot;
  const Dim results = kernel.PointCount(kept);
  const Slot partial{
      AddPartials(schedule, schedule.accumulators[block.accumulator], results, count),
      kernel.FlatIndex(kept) + Affine::OfAxis(chunk, results)};
  schedule.accumulators.back().level = level;
  sweep.body.back().action = Move{partial, block};

  // The second phase is the first with a merge in place of the sweep.
  Node first = std::exchange(sweep, MergeChunks(schedule, partial, chunk));
  Phase merge = schedule.phases.front();
  BodyOf(schedule, around.front()) = {std::move(first)};
  Body& at_root = BodyOf(schedule, kRoot);
  Wrap(at_root, Piece{Cut::kChunk, axis, length, chunk});
  Wrap(at_root, Steps{chunk});

  Body* rows = &merge.body;
  while (rows->front().stage == kRoot) rows = &rows->front().body;
  const AxisId row_axis = rows->front().As<Steps>()->axis;
  ForEachPiece(schedule, *rows, Cut::kStrip, row_axis, merged_rows,
               CeilDiv(kernel.extents[row_axis], merged_rows));
  schedule.phases.push_back(std::move(merge));
}

void CutRowsIntoChunks(Schedule& schedule, const Chunks& chunks, int64_t block_rows) {
  const AxisId rows = MakeGrid(schedule, schedule.phases.front().body, 1);
  // The grid counts steps.
  const Grid* grid = schedule.phases.front().body.front().As<Grid>();
  const int64_t step = grid != nullptr ? grid->piece : 1;
  const Dim length = chunks.length / step;
  const Dim count =
      step == 1 ? chunks.count : Max(1, CeilDiv(schedule.kernel.extents[rows], length));
  const AxisId chunk =
      ForEachPiece(schedule, schedule.phases.front().body, Cut::kChunk, rows, length, count);
  schedule.phases.front().axis = chunk;
  std::vector<Column> columns;
  for (int id = 0; id < std::ssize(schedule.accumulators); ++id) {
    const Accumulator block = schedule.accumulators[id];
    if (block.place != Accumulator::Place::kScratch) continue;
    const AxisId axis = schedule.AddAxis(block.length);
    columns.push_back({block.stage,
                       block.reductions.front(),
                       axis,
                       {id, Affine::OfAxis(axis)},
                       {AddPartials(schedule, block, block.length, count),
                        Affine::OfAxis(axis) + Affine::OfAxis(chunk, block.length)}});
  }

  Body& in_chunk = schedule.phases.front().body.front().body.front().body;
  Body starts;
  for (const Column& column : columns) {
    const Node clear{Clear{column.block}, column.stage};
    starts.push_back(column.ForAll({clear, {Clear{column.partial}, column.stage}}));
    in_chunk.push_back(column.ForAll({{Merge{column.partial, column.block}, column.stage}, clear}));
  }
  Wrap(in_chunk, Pieces{Cut::kBlock, rows, block_rows / step});
  in_chunk.insert(in_chunk.begin(), starts.begin(), starts.end());
  for (const Column& column : columns) Wrap(in_chunk, Accumulate{column.block.accumulator});
  Phase merge = MergeColumns(schedule, columns, chunk);
  schedule.phases.push_back(std::move(merge));
}

}  // namespace smelt::tree
