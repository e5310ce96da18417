#include "compiler/schedule/stages.h"

#include <algorithm>
#include <cmath>

#include "compiler/schedule/blocks.h"
#include "compiler/schedule/chunks.h"
#include "compiler/schedule/lanes.h"
#include "compiler/schedule/narrow_steps.h"
#include "compiler/schedule/overlap.h"
#include "compiler/schedule/scratch.h"
#include "compiler/schedule/strips.h"
#include "compiler/schedule/tiles.h"

namespace smelt {
namespace {

// In a short row most steps touch the padding. At a fixed place of the window, their masks are
// constants.
bool SlidesIntoPadding(const Choices& choices, StageId id) {
  const Kernel& kernel = choices.kernel;
  const Stage& stage = kernel.stages[id];
  if (!stage.children.empty() || stage.axes.empty() || choices.Lanes(id) > 1) return false;
  const AxisId place = stage.axes.back();
  const int64_t places = kernel.extents[place].constant().value_or(INT64_MAX);
  if (places > tuning::kMostUnrolledPlaces ||
      places * choices.work.stages[id].cost >
          tuning::kUnrolledBlockShare * choices.machine.unrolled_cost)
    return false;
  return std::ranges::any_of(kernel.exprs, [&](const Expr& test) {
    return test.kind == Expr::Kind::kIsInterior && test.position.Uses(place);
  });
}

}  // namespace

std::optional<AxisChunks> ChunksOf(const Order& order, const Choices& choices) {
  if (!order.chunks) return std::nullopt;
  const std::optional<int64_t> most =
      choices.guess.Limit(PointsWithin(choices.kernel, choices.kernel.root().children.front()));
  return !most || *most > order.chunks->most_uncut ? order.chunks : std::nullopt;
}

void ChooseStages(Choices& choices, const Order& order) {
  const std::vector<StageId>& children = choices.kernel.root().children;
  choices.chunks = ChunksOf(order, choices);
  choices.chunks_of_rows = order.chunks_of_rows;
  ChooseLanes(choices, order);
  if (choices.strips) RoundStripsToSteps(choices);
  ChooseTiles(choices);
  for (StageId id = 1; id < std::ssize(choices.stages); ++id) {
    StageChoice& own = choices.stages[id];
    if (!order.stages[id]) {
      ChooseBlocks(choices, id);
      continue;
    }
    own.blocks = order.stages[id]->blocks;
    if (own.runs_strands_in_turn()) {
      std::erase_if(own.blocks, [&](const std::pair<AxisId, Dim>& block) {
        return choices.Limit(block.first).value_or(INT64_MAX) <=
               block.second.constant().value_or(0);
      });
    }
    own.total_strands = order.stages[id]->total_strands;
  }
  if (children.size() == 1 && !order.stages[children.front()])
    choices.chunks = ChooseChunks(choices);
  NarrowTilesForThreads(choices);
  for (StageId id = 1; id < std::ssize(choices.stages); ++id) ChooseSheaves(choices, id);
  OverlapRows(choices);
  for (StageId id = 1; id < std::ssize(choices.stages); ++id) SpeedUpNarrowSteps(choices, id);
}

void DealToLanes(const Choices& choices, tree::Schedule& schedule) {
  const auto stages = static_cast<StageId>(choices.stages.size());
  if (const std::vector<tree::KeptValue> kept = ChooseKeptValues(choices); !kept.empty())
    KeepValues(schedule, kept);
  for (StageId id = 0; id < stages; ++id)
    SpreadOverLanes(schedule, id, choices.stages[id].lanes, choices.stages[id].strands);
  for (StageId id = 0; id < stages; ++id) {
    if (choices.stages.back().swaths || !TransposesRows(choices, id)) continue;
    TransposeRows(schedule, id, [&](const Affine& position, DType dtype, bool is_store) {
      return AxesToTranspose(choices, id, position, dtype, is_store);
    });
  }
}

void CutSweeps(const Choices& choices, tree::Schedule& schedule) {
  const auto stages = static_cast<StageId>(choices.stages.size());
  for (StageId id = 1; id < stages; ++id) {
    const StageChoice& own = choices.stages[id];
    if (!own.blocks.empty() || own.runs_strands_in_turn())
      CutIntoBlocks(schedule, id, own.blocks, own.total_strands);
    if (!LoadsBetweenLanes(choices, id).empty() || SlidesIntoPadding(choices, id))
      UnrollLastAxis(schedule, id);
    if (own.unrolled_blocks) UnrollBlocks(schedule, id, *own.unrolled_blocks);
    if (own.abreast) RunBlocksAbreast(schedule, id, own.abreast->first, own.abreast->second);
    if (own.runs_strands_in_turn()) {
      using enum tree::Accumulator::Level;
      RunStrandsInTurn(schedule, id, choices.work.stages[id].merges_narrow ? kBlock : kFold);
    }
    if (own.swaths) TransposeSwaths(schedule, id, *own.swaths);
  }
  for (StageId id = 0; id < stages; ++id) {
    if (choices.stages[id].tile > 0) CutIntoTiles(schedule, id, choices.stages[id].tile);
    if (choices.stages[id].unrolls_tile) UnrollTiles(schedule, id);
    if (!choices.stages[id].sheaves.lengths.empty())
      CutIntoSheaves(schedule, id, choices.stages[id].sheaves);
  }
}

Dim EstimateCycles(const Choices& choices, StageId id) {
  constexpr int64_t kParts = 64;
  const int lanes =
      std::min(choices.LanesAround(id) * choices.Lanes(id), choices.machine.vector_bytes / 4);
  const double per_point = (1 + (0.4 * choices.work.stages[id].cost)) / lanes;
  Dim within = static_cast<int64_t>(std::ceil(per_point * kParts));
  for (StageId child : choices.kernel.stages[id].children) within += EstimateCycles(choices, child);
  const Dim all = within * choices.kernel.PointCount(choices.kernel.stages[id].axes);
  return id == kRoot ? all / kParts : all;
}

}  // namespace smelt
