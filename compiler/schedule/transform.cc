#include "compiler/schedule/transform.h"

#include <algorithm>
#include <ranges>

#include "compiler/schedule/cache_hints.h"
#include "compiler/schedule/chunks.h"
#include "compiler/schedule/joint_folds.h"
#include "compiler/schedule/lookup_hints.h"
#include "compiler/schedule/stages.h"
#include "compiler/schedule/strips.h"

namespace smelt {
namespace {

// The points of the root's stepping axis in a unit, if that is more than a step.
int64_t PieceOfRow(const Choices& choices) {
  const std::vector<AxisId> axes = choices.LoopAxes(kRoot);
  if (axes.size() < 2 || !choices.kernel.root().children.empty()) return 1;
  const int64_t extent = choices.kernel.extents[axes.back()].constant().value_or(1);
  return extent <= tuning::kMaxWholeRow ? extent : 1;
}

// Cuts chunks, and shares each phase among the threads.
void MakePhases(const Choices& choices, tree::Schedule& schedule) {
  Dim chunk_count = 1;
  if (choices.chunks_of_rows) {
    const tree::Chunks& chunks = *choices.chunks_of_rows;
    CutRowsIntoChunks(schedule, chunks, StepsInBlock(choices.machine.thresholds));
    chunk_count = chunks.count;
  } else {
    if (choices.chunks) {
      CutIntoChunks(schedule, choices.chunks->axis, choices.chunks->chunks,
                    AxisAroundChunks(choices));
      chunk_count = choices.chunks->chunks.count;
    }
    for (tree::Phase& phase : schedule.phases)
      ShareAmongThreads(schedule, phase, PieceOfRow(choices));
  }
  schedule.phases.front().cycles = EstimateCycles(choices, kRoot);
  for (tree::Phase& merge : schedule.phases | std::views::drop(1))
    merge.cycles = schedule.kernel.extents[merge.axis] * chunk_count * tuning::kCyclesPerMerge;
}

}  // namespace

tree::Schedule Transform(const Choices& choices) {
  tree::Schedule schedule = tree::PlainLoops(choices.kernel);
  if (choices.strips) CutIntoStrips(schedule, choices.strips->axis, choices.strips->length);
  DealToLanes(choices, schedule);
  AddCacheHints(choices, schedule);
  AddLookupHints(choices, schedule);
  CutSweeps(choices, schedule);
  if (const auto folds = ChooseJointFolds(choices)) FoldRowsJointly(schedule, *folds);
  if (HasFewStrips(choices)) SinkStrips(schedule);
  MakePhases(choices, schedule);
  return schedule;
}

tree::Schedule TransformWithStoredBlocks(const Choices& choices, const tree::StoredBlocks& stored) {
  tree::Schedule schedule = tree::PlainLoops(choices.kernel);
  for (StageId id = 0; id < std::ssize(choices.stages); ++id)
    SpreadOverLanes(schedule, id, choices.stages[id].lanes, choices.stages[id].strands);
  CutSweeps(choices, schedule);
  MakePhases(choices, schedule);
  StoreBlocks(schedule, stored);
  return schedule;
}

}  // namespace smelt
