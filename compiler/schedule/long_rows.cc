#include "compiler/schedule/long_rows.h"

#include <algorithm>
#include <vector>

#include "compiler/schedule/blocks.h"
#include "compiler/schedule/cache_hints.h"
#include "compiler/schedule/lanes.h"
#include "compiler/schedule/stages.h"
#include "compiler/tree/search.h"

namespace smelt {
namespace {

const Dim& RowLength(const Kernel& kernel) {
  return kernel.extents[kernel.stages.back().axes.front()];
}

// Sets the stage's blocks. Nothing if its order has none that could be chunks.
std::optional<int64_t> ChooseChunkLength(Choices& choices, StageId id, const Order& order) {
  const tree::Lanes& lanes = choices.stages[id].lanes;
  if (lanes.has_flat_axis() || lanes.width == 1 || lanes.width != choices.stages[id].strands)
    return std::nullopt;
  if (const std::optional<StageOrder>& own = order.stages[id])
    return own->blocks.size() == 1 && own->total_strands == 1
               ? own->blocks.front().second.constant()
               : std::nullopt;
  ChooseBlocks(choices, id);
  return *CeilDiv(choices.machine.thresholds.chunk_elements, lanes.width).constant() * lanes.width;
}

}  // namespace

bool MayHaveFewLongRows(const Kernel& kernel, const Thresholds& thresholds) {
  // A later phase may load again what an earlier one has overwritten.
  if (kernel.root().children.size() < 2 || !kernel.row_buffers.empty() ||
      kernel.HasColumnReductions() || kernel.updates_in_place)
    return false;
  const Dim& length = RowLength(kernel);
  const auto sweeps_row = [&](StageId id) {
    const Stage& stage = kernel.stages[id];
    return stage.children.empty() && stage.axes.size() == 1 &&
           kernel.extents[stage.axes.front()] == length;
  };
  const std::vector<std::string> of_length = length.Symbols();
  const Dim rows = kernel.PointCount(kernel.root().axes);
  const std::optional<int64_t> fewest = rows.Evaluate([&](absl::string_view name) {
    return std::ranges::count(of_length, name) > 0 ? thresholds.shared_row_length : 1;
  });
  return std::ranges::all_of(kernel.root().children, sweeps_row) && !rows.is_constant() &&
         fewest.value_or(INT64_MAX) <= tuning::kMostSharedRows &&
         length.constant().value_or(INT64_MAX) >= thresholds.shared_row_length;
}

std::optional<tree::Schedule> ScheduleFewLongRows(const Kernel& kernel, const Order& order,
                                                  const SizeGuess& guess, const Machine& machine) {
  if (!MayHaveFewLongRows(kernel, machine.thresholds)) return std::nullopt;
  const Dim& length = RowLength(kernel);
  const Dim rows = kernel.PointCount(kernel.root().axes);
  Choices choices(kernel, std::nullopt,
                  guess.Assuming(length, machine.thresholds.shared_row_length, INT64_MAX), machine);
  ChooseLanes(choices, order);
  if (choices.Lanes(kRoot) > 1) return std::nullopt;
  std::vector<int64_t> chunk_lengths;
  for (const StageId id : kernel.root().children) {
    const std::optional<int64_t> own = ChooseChunkLength(choices, id, order);
    if (!own) return std::nullopt;
    chunk_lengths.push_back(*own);
  }

  tree::Schedule schedule = tree::PlainLoops(kernel);
  for (const StageId id : kernel.root().children)
    SpreadOverLanes(schedule, id, choices.stages[id].lanes, choices.stages[id].strands);
  AddCacheHints(choices, schedule);
  CutSweeps(choices, schedule);
  CutStagesIntoChunks(schedule, chunk_lengths);
  for (tree::Phase& phase : schedule.phases) {
    const bool sweeps = !tree::AllOf<tree::Piece>(phase.body).empty();
    ShareAmongThreads(schedule, phase, 1);
    phase.cycles = sweeps
                       ? EstimateCycles(choices, kRoot) / std::ssize(chunk_lengths)
                       : rows * length / std::ranges::min(chunk_lengths) * tuning::kCyclesPerMerge;
  }
  schedule.conditions = {tuning::kMostSharedRows + 1 - rows,
                         length + 1 - machine.thresholds.shared_row_length};
  return schedule;
}

}  // namespace smelt
