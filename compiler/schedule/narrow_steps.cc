#include "compiler/schedule/narrow_steps.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>
#include <vector>

#include "compiler/machine.h"
#include "compiler/schedule/scratch.h"

namespace smelt {
namespace {

// The lanes that the order lets one update have.
int UpdatedLanes(const Choices& choices, StageId id) {
  return choices.LanesAround(id) * choices.FlatLanes(id) * choices.stages[id].strands;
}

// The innermost axis that has a loop, if each update takes one of its points.
std::optional<AxisId> AxisOfNarrowSteps(const Choices& choices, StageId id) {
  std::vector<AxisId> axes = choices.LoopAxes(id);
  const int strands = choices.stages[id].strands;
  if (!axes.empty() &&
      choices.kernel.extents[axes.back()].constant().value_or(INT64_MAX) <= strands) {
    axes.pop_back();
  } else if (strands > 1) {
    return std::nullopt;
  }
  return axes.empty() ? std::nullopt : std::optional(axes.back());
}

// Each load would then test its strides anew.
bool HasOpenStrides(const Choices& choices, StageId id) {
  return std::ranges::any_of(choices.work.stages[id].exprs, [&](ExprId expr) {
    const Expr& load = choices.kernel.exprs[expr];
    return load.is_load() &&
           std::ranges::none_of(load.position.axes, &Dim::is_constant, &Affine::Term::stride);
  });
}

bool MayRunAbreast(const Choices& choices, StageId id, AxisId axis) {
  const Kernel& kernel = choices.kernel;
  const auto is_never_masked = [&](StageId outer) {
    return choices.stages[outer].lanes.width == 1 && choices.stages[outer].tile == 0;
  };
  const auto suits = [&](ExprId expr) {
    const Expr& load = kernel.exprs[expr];
    return !load.is_load() || (load.kind == Expr::Kind::kLoad && load.is_plain_load() &&
                               load.position.Stride(axis).is_constant());
  };
  return choices.work.stages[id].depends_on_order && kernel.stages[id].stores.empty() &&
         !kernel.HasColumnReductions() &&
         std::ranges::all_of(StagesAround(kernel, id), is_never_masked) &&
         std::ranges::all_of(choices.work.stages[id].exprs, suits) &&
         ChooseKeptValues(choices).empty();
}

std::optional<tree::Abreast> ChooseAbreast(const Choices& choices, StageId id, AxisId axis,
                                           int64_t block_length) {
  const StageWork& work = choices.work.stages[id];
  const int lanes = UpdatedLanes(choices, id);
  if ((lanes > 1 && work.cost < tuning::kLeastCostAbreast) || !MayRunAbreast(choices, id, axis))
    return std::nullopt;
  int64_t most_points = choices.Limit(axis).value_or(INT64_MAX);
  if (choices.chunks && choices.chunks->axis == axis)
    most_points =
        std::min(most_points, choices.chunks->chunks.length.constant().value_or(INT64_MAX));
  const int64_t fitting =
      tuning::kVectorsAbreast * choices.machine.vector_bytes / (lanes * work.widest_bytes);
  const auto blocks = static_cast<int>(std::bit_floor<uint64_t>(
      std::min({fitting, most_points / block_length, tuning::kMostBlocksAbreast})));
  if (blocks < 2) return std::nullopt;
  // Strands must be the last of a step's lanes.
  const bool has_strands = choices.stages[id].strands > 1;
  return tree::Abreast{
      blocks, has_strands ? 1 : static_cast<int>(std::gcd(block_length, tuning::kPointsAbreast))};
}

}  // namespace

void SpeedUpNarrowSteps(Choices& choices, StageId id) {
  StageChoice& own = choices.stages[id];
  if (!choices.kernel.stages[id].children.empty() || own.runs_strands_in_turn() ||
      choices.stages[StagesAround(choices.kernel, id).front()].tile > 0 ||
      UpdatedLanes(choices, id) > tuning::kFewLanes || HasOpenStrides(choices, id))
    return;
  const std::optional<AxisId> narrow = AxisOfNarrowSteps(choices, id);
  for (const auto& [axis, length] : own.blocks) {
    if (axis != narrow || !length.is_constant()) continue;
    if (own.lanes.width == own.strands &&
        *length.constant() * choices.work.stages[id].cost <=
            tuning::kUnrolledBlockShare * choices.machine.unrolled_cost)
      own.unrolled_blocks = axis;
    if (const auto abreast = ChooseAbreast(choices, id, axis, *length.constant()))
      own.abreast = {axis, *abreast};
  }
}

}  // namespace smelt
