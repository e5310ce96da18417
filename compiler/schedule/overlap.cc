#include "compiler/schedule/overlap.h"

#include <algorithm>

#include "compiler/schedule/scratch.h"

namespace smelt {
namespace {

// As in a variance, whose many running values leave the common machine one vector of strands.
bool UpdatesWaitForEachOther(const Choices& choices) {
  const StageWork& work = choices.work.stages.back();
  const StageChoice& leaf = choices.stages.back();
  const Machine& machine = choices.machine;
  return choices.stages.size() == 2 && work.depends_on_order && !leaf.blocks.empty() &&
         !leaf.lanes.has_flat_axis() && choices.kernel.stages.back().stores.empty() &&
         leaf.lanes.width * work.widest_bytes == machine.vector_bytes &&
         2 * work.state_parts <= tuning::kStateRegisterShare * machine.vector_registers;
}

// As in a normalisation of short rows, where each fold takes as long as a sweep. A tile has no room
// for kept values, which are worth more.
bool StagesWaitForEachOther(const Choices& choices) {
  const Kernel& kernel = choices.kernel;
  const auto is_short_sweep = [&](StageId id) {
    const Stage& stage = kernel.stages[id];
    return stage.children.empty() && choices.Lanes(id) > 1 &&
           choices.guess.Limit(kernel.PointCount(stage.axes)).value_or(INT64_MAX) <=
               tuning::kLongestOverlappedRow;
  };
  return kernel.root().children.size() > 1 && kernel.row_buffers.empty() &&
         std::ranges::all_of(kernel.root().children, is_short_sweep) &&
         ChooseKeptValues(choices).empty();
}

}  // namespace

void OverlapRows(Choices& choices) {
  const Kernel& kernel = choices.kernel;
  StageChoice& root = choices.stages[kRoot];
  if (kernel.root().axes.empty() || kernel.HasColumnReductions() || choices.strips ||
      root.tile > 0 || choices.Lanes(kRoot) > 1 ||
      choices.guess(kernel.extents[kernel.root().axes.back()]) < tuning::kLongAxis)
    return;
  if (UpdatesWaitForEachOther(choices)) {
    root.tile = 2;
    root.unrolls_tile = true;
  } else if (StagesWaitForEachOther(choices)) {
    root.tile = tuning::kOverlappedRows;
  }
}

}  // namespace smelt
