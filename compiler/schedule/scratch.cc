#include "compiler/schedule/scratch.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "compiler/kernel/variation.h"
#include "compiler/schedule/group_strips.h"

namespace smelt {
namespace {

// What `user` should load from the `earlier` stages, which have the same axes.
void AddKeptValues(const Choices& choices, StageId user, const std::vector<StageId>& earlier,
                   std::vector<tree::KeptValue>& kept) {
  const std::vector<Expr>& exprs = choices.kernel.exprs;
  std::vector<int> cost(exprs.size());
  for (ExprId id : choices.work.stages[user].exprs) {
    cost[id] = Cost(exprs[id]);
    for (ExprId dependency : Dependencies(exprs[id]))
      cost[id] = std::min(tuning::kMinKeptCost, cost[id] + cost[dependency]);
  }
  std::vector<bool> needed(exprs.size());
  for (ExprId use : DirectUses(choices.kernel, user)) needed[use] = true;
  for (auto id = static_cast<ExprId>(exprs.size()) - 1; id >= 0; --id) {
    if (!needed[id]) continue;
    const auto maker = std::ranges::find_if(earlier, [&](StageId other) {
      return std::ranges::binary_search(choices.work.stages[other].exprs, id);
    });
    if (cost[id] >= tuning::kMinKeptCost && maker != earlier.end() &&
        !exprs[id].is_bounded_index()) {
      kept.push_back({id, *maker, user});
      continue;
    }
    for (ExprId dependency : Dependencies(exprs[id])) needed[dependency] = true;
  }
}

bool SweepsWithin(const Kernel& kernel, StageId stage, AxisId axis) {
  return std::ranges::any_of(kernel.stages[stage].children, [&](StageId child) {
    return std::ranges::count(kernel.stages[child].axes, axis) > 0 ||
           SweepsWithin(kernel, child, axis);
  });
}

std::optional<AxisId> TransposedAxisOfGroups(const Choices& choices, const Affine& position,
                                             DType dtype) {
  const std::vector<AxisId>& root = choices.kernel.root().axes;
  const GroupAxes axes{.flat = root.back(), .lanes = root.end()[-2], .strip = choices.strips->axis};
  return CrossesGroups(choices.kernel, position, dtype, axes, choices.guess)
             ? std::optional(axes.strip)
             : std::nullopt;
}

}  // namespace

std::vector<tree::KeptValue> ChooseKeptValues(const Choices& choices) {
  const Kernel& kernel = choices.kernel;
  std::vector<tree::KeptValue> kept;
  std::vector<StageId> owners = {kRoot};
  if (choices.strips) owners = kernel.root().children;
  for (StageId owner : owners) {
    if (choices.stages[owner].tile > 0) continue;
    std::map<std::vector<AxisId>, std::vector<StageId>> earlier;
    for (StageId id : kernel.stages[owner].children) {
      const Stage& stage = kernel.stages[id];
      const bool is_short =
          choices.guess.Limit(kernel.PointCount(stage.axes)).value_or(INT64_MAX) <=
          tuning::kMaxKeptBytes / (int64_t{choices.Lanes(kRoot)} * 4);
      // Beside a strip of rows in scratch, one more does not count.
      if (!stage.children.empty() || (!is_short && !choices.strips)) continue;
      AddKeptValues(choices, id, earlier[stage.axes], kept);
      earlier[stage.axes].push_back(id);
    }
  }
  return kept;
}

std::optional<AxisId> TransposedAxis(const Choices& choices, StageId owner,
                                     const LanePattern& pattern, const Affine& position,
                                     DType dtype, bool is_store) {
  if (choices.MovesGroups(owner))
    return is_store ? std::nullopt : TransposedAxisOfGroups(choices, position, dtype);
  if (pattern.sides().size() != 1 || !position.loaded.empty() || dtype == DType::kC128 ||
      (owner == kRoot && choices.chunks))
    return std::nullopt;
  const double lane_stride = choices.guess(position.Stride(pattern.sides().front().axis));
  if (lane_stride == 0 || lane_stride == ByteSize(dtype)) return std::nullopt;
  // Shuffles pick near neighbours more quickly, but cannot put them back.
  const auto is_picked = [&](const Dim& stride) {
    return !is_store && IsShortStep(stride, ByteSize(dtype));
  };
  if (is_picked(position.Stride(pattern.sides().front().axis))) return std::nullopt;
  std::optional<AxisId> row;
  for (const auto& [axis, stride] : position.axes) {
    if (!SweepsWithin(choices.kernel, owner, axis)) continue;
    if (row || (choices.guess(stride) != ByteSize(dtype) && !is_picked(stride)))
      return std::nullopt;
    row = axis;
  }
  const std::optional<int64_t> most = row ? choices.Limit(*row) : std::nullopt;
  return most && *most <= tuning::kMaxTransposedBytes / (int64_t{pattern.lanes()} * ByteSize(dtype))
             ? row
             : std::nullopt;
}

std::optional<AxisId> TransposedAxis(const Choices& choices, StageId owner, const Affine& position,
                                     DType dtype, bool is_store) {
  const StageChoice& own = choices.stages[owner];
  if ((own.lanes.has_flat_axis() && !choices.MovesGroups(owner)) || own.lanes.width == 1 ||
      own.tile > 0 || choices.LanesAround(owner) > 1 ||
      (owner != kRoot && choices.stages[StagesAround(choices.kernel, owner).front()].tile > 0))
    return std::nullopt;
  const LanePattern pattern =
      LanePattern().Times(choices.kernel.stages[owner].axes.back(), own.lanes.width);
  return TransposedAxis(choices, owner, pattern, position, dtype, is_store);
}

bool TransposesStores(const Choices& choices, StageId owner) {
  const Kernel& kernel = choices.kernel;
  return std::ranges::any_of(kernel.stages[owner].children, [&](StageId child) {
    return std::ranges::any_of(kernel.stages[child].stores, [&](const Store& store) {
      return !store.site.in_row_buffer &&
             TransposedAxis(choices, owner, store.site.position, kernel.exprs[store.value].dtype,
                            /*is_store=*/true);
    });
  });
}

bool TransposesRows(const Choices& choices, StageId owner) {
  const std::vector<bool> needed = NeededWithin(choices.kernel, owner);
  for (size_t id = 0; id < needed.size(); ++id) {
    const Expr& load = choices.kernel.exprs[id];
    if (needed[id] && load.kind == Expr::Kind::kLoad &&
        ReadsWholeRows(choices.kernel, load, owner) &&
        TransposedAxis(choices, owner, load.position, load.dtype, /*is_store=*/false))
      return true;
  }
  return TransposesStores(choices, owner);
}

}  // namespace smelt
