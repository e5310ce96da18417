// The transformations that make a stage's loops, and deal them to lanes and threads.

#include <algorithm>
#include <utility>

#include "compiler/tree/editing.h"
#include "compiler/tree/search.h"
#include "compiler/tree/transformations.h"

namespace smelt::tree {
namespace {

// A column reduction has a state for each of its results, in their order in memory.
Node UpdateColumns(Schedule& schedule, StageId stage, int id) {
  const Kernel& kernel = schedule.kernel;
  const Reduction& reduction = kernel.reductions[id];
  Affine index = reduction.column->position;
  for (Affine::Term& term : index.axes) term.stride = term.stride / ByteSize(reduction.dtype);
  const int block =
      schedule.Add({.stage = stage,
                    .reductions = {id},
                    .level = Accumulator::Level::kBlock,
                    .place = Accumulator::Place::kScratch,
                    .length = stage == kRoot ? 1 : kernel.PointCount(kernel.stages[stage].axes)});
  return {Update{{block, index}}, stage};
}

Body LoopsOfStage(Schedule& schedule, StageId id) {
  const Stage& stage = schedule.kernel.stages[id];
  Body body;
  for (int buffer = 0; id == kRoot && buffer < schedule.given_row_buffers; ++buffer)
    body.push_back({Scratch{buffer}});
  for (StageId child : stage.children)
    body.push_back(std::move(LoopsOfStage(schedule, child).front()));

  const auto is_column = [&](int own) {
    return schedule.kernel.reductions[own].column.has_value();
  };
  std::vector<int> reductions = stage.reductions;
  std::erase_if(reductions, is_column);
  std::optional<Slot> block;
  if (!reductions.empty()) {
    block = {schedule.Add({id, std::move(reductions), Accumulator::Level::kBlock})};
    body.push_back({Update{*block}, id});
  }
  for (int own : stage.reductions) {
    if (is_column(own)) body.push_back(UpdateColumns(schedule, id, own));
  }
  for (int store = 0; store < std::ssize(stage.stores); ++store) body.push_back({Write{store}, id});

  for (size_t level = stage.axes.size(); level-- > 0;) Wrap(body, Steps{stage.axes[level]}, id);
  if (block) {
    body.push_back({Finish{*block}, id});
    Wrap(body, Accumulate{block->accumulator}, id);
  }
  return body;
}

// Gives each element of each row buffer a place for each of the root's lanes.
void InterleaveRowBuffers(Schedule& schedule, int lanes) {
  Kernel& kernel = schedule.kernel;
  ForEachRowAccess(kernel, [&](int buffer, Affine& position) {
    position = position * lanes +
               Affine::OfAxis(schedule.lane_axis, ByteSize(kernel.row_buffers[buffer].dtype));
  });
  for (RowBuffer& buffer : kernel.row_buffers) buffer.length *= lanes;
}

}  // namespace

Schedule PlainLoops(Kernel kernel) {
  Schedule schedule{.given_axes = static_cast<int>(kernel.extents.size()),
                    .given_row_buffers = static_cast<int>(kernel.row_buffers.size())};
  schedule.kernel = std::move(kernel);
  schedule.lane_axis = schedule.AddAxis(1);
  Body body = LoopsOfStage(schedule, kRoot);
  schedule.phases.push_back({schedule.lane_axis, std::move(body)});
  return schedule;
}

void CutIntoStrips(Schedule& schedule, AxisId axis, int64_t length) {
  ForEachPiece(schedule, schedule.phases.front().body, Cut::kStrip, axis, length,
               CeilDiv(schedule.kernel.extents[axis], length));
}

void SinkStrips(Schedule& schedule) {
  Body& top = schedule.phases.front().body;
  Node counter = std::move(top.front());
  top = std::exchange(counter.body.front().body, {});
  Body& body = BodyOf(schedule, kRoot);
  counter.body.front().body = std::exchange(body, {});
  // Threads share only the root's loops.
  counter.stage = schedule.kernel.root().children.front();
  body.push_back(std::move(counter));
}

void CutIntoInnerStrips(Schedule& schedule, AxisId axis, const Dim& length) {
  Kernel& kernel = schedule.kernel;
  const AxisId number = ForEachPiece(schedule, BodyOf(schedule, kRoot), Cut::kStrip, axis, length,
                                     CeilDiv(kernel.extents[axis], length));
  if (axis != kernel.stages[kernel.root().children.front()].axes.front()) return;
  ForEachRowAccess(kernel, [&](int id, Affine& position) {
    const Dim bytes = position.Stride(axis) * length;
    if (bytes == 0) return;
    position = position + Affine::OfAxis(number, 0 - bytes);
    kernel.row_buffers[id].length = bytes / ByteSize(kernel.row_buffers[id].dtype);
  });
}

void SpreadOverLanes(Schedule& schedule, StageId stage, const Lanes& lanes, int strands) {
  const std::vector<Node*> loops = LoopsOf(schedule, stage);
  if (loops.empty()) return;
  for (int done = 0; done < lanes.flat_axes; ++done) {
    for (auto level = std::ssize(loops) - 1; level > done; --level)
      std::swap(loops[level]->action, loops[level - 1]->action);
    Steps& flat = *loops[done]->As<Steps>();
    flat.width = static_cast<int>(*schedule.kernel.extents[flat.axis].constant());
    strands *= flat.width;
  }
  Steps& innermost = *loops.back()->As<Steps>();
  if (std::ssize(loops) > lanes.flat_axes)
    innermost = {innermost.axis, lanes.width, lanes.tail_width};

  const int own_lanes = LanesOf(schedule, stage);
  innermost.numbers_lanes = own_lanes > 1 && LanesAround(schedule, stage) == 1 &&
                            !schedule.kernel.stages[stage].children.empty();
  for (Accumulator& accumulator : schedule.accumulators) {
    if (accumulator.stage == stage && accumulator.place == Accumulator::Place::kRegisters)
      accumulator.strands = strands;
    if (accumulator.stage == stage && accumulator.place == Accumulator::Place::kScratch &&
        stage != kRoot && loops.size() == 1 && !accumulator.length.is_constant() && lanes.width > 1)
      accumulator.padding = lanes.tail_width;
  }
  if (stage == kRoot && own_lanes > 1) InterleaveRowBuffers(schedule, own_lanes);
}

void ShareAmongThreads(Schedule& schedule, Phase& phase, int64_t piece) {
  phase.axis = MakeGrid(schedule, phase.body, piece);
}

void AssumeShort(Schedule& schedule, const Dim& extent, int most) {
  schedule.conditions = {most + 1 - extent, extent};
  for (Node* node : AllOf<Steps>(schedule.phases.front().body)) {
    Steps& steps = *node->As<Steps>();
    if (schedule.kernel.extents[steps.axis] == extent && steps.tail == Tail::kExact &&
        steps.width == steps.tail_width && steps.width >= std::max(most, 2))
      steps.tail = Tail::kAlone;
  }
}

}  // namespace smelt::tree
