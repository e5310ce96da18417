#include "compiler/schedule/transform.h"

#include <algorithm>
#include <ranges>

#include "compiler/reducers/reducer.h"
#include "compiler/schedule/cache_hints.h"
#include "compiler/schedule/stages.h"

namespace smelt {
namespace {

// The points of the root's stepping axis in a unit, if that is more than a step.
int64_t PieceOfRow(const Choices& choices) {
  const std::vector<AxisId> axes = choices.LoopAxes(kRoot);
  if (axes.size() < 2 || !choices.kernel.root().children.empty()) return 1;
  const int64_t extent = choices.kernel.extents[axes.back()].constant().value_or(1);
  return extent <= tuning::kMaxWholeRow ? extent : 1;
}

}  // namespace

tree::Schedule Transform(const Choices& choices) {
  tree::Schedule schedule = tree::PlainLoops(choices.kernel);
  if (choices.strips) CutIntoStrips(schedule, choices.strips->axis, choices.strips->length);
  DealToLanes(choices, schedule);
  AddCacheHints(choices, schedule);
  CutSweeps(choices, schedule);
  Dim chunk_count = 1;
  if (choices.chunks_of_rows) {
    const tree::Chunks& chunks = *choices.chunks_of_rows;
    CutRowsIntoChunks(schedule, chunks,
                      std::min(kAccurateBlockSteps, choices.machine.thresholds.block_steps));
    chunk_count = chunks.count;
  } else {
    if (choices.chunks) {
      CutIntoChunks(schedule, choices.chunks->axis, choices.chunks->chunks);
      chunk_count = choices.chunks->chunks.count;
    }
    for (tree::Phase& phase : schedule.phases)
      ShareAmongThreads(schedule, phase, PieceOfRow(choices));
  }
  schedule.phases.front().cycles = EstimateCycles(choices, kRoot);
  for (tree::Phase& merge : schedule.phases | std::views::drop(1))
    merge.cycles = schedule.kernel.extents[merge.axis] * chunk_count * tuning::kCyclesPerMerge;
  return schedule;
}

}  // namespace smelt
