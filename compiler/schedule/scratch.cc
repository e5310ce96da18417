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

// The position's axes that the stages within `owner` sweep. The row starts with the one whose
// elements lie nearest, and takes those that continue it.
std::optional<tree::TransposedAxes> SweptAxes(const Choices& choices, StageId owner,
                                              const Affine& position) {
  const Kernel& kernel = choices.kernel;
  AxisSet swept;
  for (const StageId id : StagesWithin(kernel, owner))
    swept.insert(kernel.stages[id].axes.begin(), kernel.stages[id].axes.end());
  std::vector<AxisId> planes;
  for (const Affine::Term& term : position.axes) {
    if (swept.contains(term.variable)) planes.push_back(term.variable);
  }
  if (planes.empty()) return std::nullopt;
  std::ranges::stable_sort(planes, std::greater<>(), [&](AxisId axis) {
    return std::abs(choices.guess(position.Stride(axis)));
  });
  std::vector<AxisId> row;
  const auto continues_row = [&](AxisId axis) {
    const Dim& inner = kernel.extents[row.front()];
    return inner.constant() > 0 && !choices.IsStripAxis(row.front()) &&
           position.Stride(axis) == position.Stride(row.front()) * inner;
  };
  for (; !planes.empty() && (row.empty() || continues_row(planes.back())); planes.pop_back())
    row.insert(row.begin(), planes.back());
  return tree::TransposedAxes{std::move(planes), std::move(row)};
}

bool FitsScratch(const Choices& choices, const tree::TransposedAxes& axes, int64_t step_bytes) {
  double bytes = static_cast<double>(step_bytes);
  for (const std::vector<AxisId>* some : {&axes.planes, &axes.row}) {
    for (const AxisId axis : *some)
      bytes *= static_cast<double>(choices.Limit(axis).value_or(INT64_MAX));
  }
  return bytes <= tuning::kMaxTransposedBytes;
}

// Whether the elements lie close together along the row, but far apart along the lanes.
bool CrossesElements(const Affine& position, DType dtype, AxisId lanes, AxisId row, bool is_store,
                     const SizeGuess& guess) {
  const int bytes = ByteSize(dtype);
  // Shuffles pick near neighbours more quickly, but cannot put them back.
  const auto is_near = [&](AxisId axis) {
    const Dim stride = position.Stride(axis);
    return guess(stride) == bytes || (!is_store && IsShortStep(stride, bytes));
  };
  return guess(position.Stride(lanes)) != 0 && !is_near(lanes) && is_near(row);
}

// The same for the groups of a flat axis. A store's must have no gaps, and a few of a load's are
// picked.
bool CrossesFlatGroups(const Choices& choices, const Affine& position, DType dtype,
                       const GroupAxes& axes, bool is_store) {
  const Kernel& kernel = choices.kernel;
  const int64_t group_bytes = *kernel.extents[axes.flat].constant() * ByteSize(dtype);
  const bool has_gaps =
      position.Stride(axes.flat) != ByteSize(dtype) || position.Stride(axes.strip) != group_bytes;
  const bool is_picked = !choices.strips &&
                         IsShortStep(position.Stride(axes.flat), ByteSize(dtype)) &&
                         std::abs(position.Stride(axes.lanes).constant().value_or(INT64_MAX)) <=
                             kMaxNearStride * group_bytes;
  return group_bytes <= kCacheLine && !(is_store ? has_gaps : is_picked) &&
         CrossesGroups(kernel, position, dtype, axes, choices.guess);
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

std::optional<tree::TransposedAxes> AxesToTranspose(const Choices& choices, StageId owner,
                                                    const LanePattern& pattern,
                                                    const Affine& position, DType dtype,
                                                    bool is_store) {
  std::optional<tree::TransposedAxes> axes = SweptAxes(choices, owner, position);
  const std::vector<LanePattern::Side>& sides = pattern.sides();
  if (!axes || !position.loaded.empty() || dtype == DType::kC128 ||
      (owner == kRoot && choices.chunks) ||
      !FitsScratch(choices, *axes, int64_t{pattern.lanes()} * ByteSize(dtype)))
    return std::nullopt;
  const AxisId row = axes->row.back();
  const bool has_one_axis = axes->planes.empty() && axes->row.size() == 1;
  // A reduction is quicker to pick so few columns in each plane by shuffles.
  if (!choices.CopiesInStrips() && !is_store && !axes->planes.empty() &&
      HoldsGroups(position, ByteSize(dtype), sides.front().axis, row, choices.kernel.extents[row]))
    return std::nullopt;
  if (sides.size() == 1 &&
      CrossesElements(position, dtype, sides.front().axis, row, is_store, choices.guess))
    return axes;
  const bool has_flat_axis = has_one_axis && sides.size() == 2 &&
                             sides.front().axis == choices.kernel.stages[owner].axes.back();
  return has_flat_axis && CrossesFlatGroups(choices, position, dtype,
                                            {sides.front().axis, sides.back().axis, row}, is_store)
             ? axes
             : std::nullopt;
}

std::optional<tree::TransposedAxes> AxesToTranspose(const Choices& choices, StageId owner,
                                                    const Affine& position, DType dtype,
                                                    bool is_store) {
  const StageChoice& own = choices.stages[owner];
  if (own.lanes.flat_axes > 1 || own.lanes.width == 1 || own.tile > 0 ||
      choices.LanesAround(owner) > 1 ||
      (owner != kRoot && choices.stages[StagesAround(choices.kernel, owner).front()].tile > 0))
    return std::nullopt;
  const LanePattern pattern =
      LanePattern()
          .Times(choices.kernel.stages[owner].axes.back(), choices.FlatLanes(owner))
          .Times(choices.LoopAxes(owner).back(), own.lanes.width);
  return AxesToTranspose(choices, owner, pattern, position, dtype, is_store);
}

bool TransposesStores(const Choices& choices, StageId owner) {
  const Kernel& kernel = choices.kernel;
  return std::ranges::any_of(StagesWithin(kernel, owner), [&](StageId child) {
    return std::ranges::any_of(kernel.stages[child].stores, [&](const Store& store) {
      return !store.site.in_row_buffer &&
             AxesToTranspose(choices, owner, store.site.position, kernel.exprs[store.value].dtype,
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
        AxesToTranspose(choices, owner, load.position, load.dtype, /*is_store=*/false))
      return true;
  }
  return TransposesStores(choices, owner);
}

}  // namespace smelt
