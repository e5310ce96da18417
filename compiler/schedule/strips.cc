#include "compiler/schedule/strips.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compiler/kernel/axis_order.h"
#include "compiler/machine.h"
#include "compiler/schedule/crossed_rows.h"
#include "compiler/schedule/crossings.h"
#include "compiler/schedule/lanes.h"
#include "compiler/schedule/scratch.h"
#include "compiler/tree/lane_pattern.h"
#include "ir/types/checked_math.h"

namespace smelt {
namespace {

// An outer axis of the root along which an operand of the reduction stays the same, as another does
// along the innermost. If only the innermost is too short for lanes, the two change places.
std::optional<AxisId> AxisOfReuse(Kernel& kernel, const SizeGuess& guess) {
  std::vector<AxisId>& axes = kernel.stages[kRoot].axes;
  const AxisId reduced = kernel.stages.back().axes.back();
  const auto some_load = [&](AxisId used, AxisId unused) {
    return std::ranges::any_of(kernel.exprs, [&](const Expr& expr) {
      const Affine& at = expr.position;
      return expr.kind == Expr::Kind::kLoad && at.loaded.empty() && at.Uses(reduced) &&
             at.Uses(used) && !at.Uses(unused);
    });
  };
  const auto is_long = [&](AxisId axis) {
    return guess(kernel.extents[axis]) >= tuning::kMinExtent;
  };
  for (auto axis = axes.rbegin() + 1; axis != axes.rend(); ++axis) {
    if (!is_long(*axis) || !is_long(axes.back()) || !some_load(axes.back(), *axis) ||
        !some_load(*axis, axes.back()))
      continue;
    if (guess(kernel.extents[axes.back()]) < tuning::kHalfSide &&
        guess(kernel.extents[*axis]) >= tuning::kWideSide)
      std::swap(*axis, axes.back());
    return *axis;
  }
  return std::nullopt;
}

// The axis along which a short reduction's results are contiguous, if its elements are so along
// another. That one becomes the innermost.
std::optional<AxisId> AxisOfResults(Kernel& kernel, const SizeGuess& guess) {
  std::vector<AxisId>& axes = kernel.stages[kRoot].axes;
  const double points = guess(kernel.PointCount(kernel.stages.back().axes));
  if (points > tuning::kMostPointsOfTransposedResult) return std::nullopt;
  const auto runs_along = [&](AxisId axis, const Affine& position, DType dtype) {
    return guess(kernel.extents[axis]) >= tuning::kWideSide &&
           RunsAlongRows(kernel, position, dtype, axis, guess);
  };
  // As where an image's channels are reduced, or its rows are reversed. Picking from larger groups
  // of words is slower than transposing them.
  const auto has_groups = [&](AxisId axis, const Expr& load) {
    const AxisId reduced = kernel.stages.back().axes.back();
    const int bytes = ByteSize(load.dtype);
    const int64_t size = kernel.extents[reduced].constant().value_or(INT64_MAX);
    return guess(kernel.extents[axis]) >= tuning::kWideSide &&
           (HoldsGroups(load.position, bytes, axis, reduced, size)
                ? bytes < 4 || size <= kMaxNearStride
                : IsShortStep(load.position.Stride(axis), bytes));
  };
  const auto is_loaded = [&](AxisId axis) {
    return std::ranges::any_of(kernel.exprs, [&](const Expr& load) {
      return load.kind == Expr::Kind::kLoad &&
             (runs_along(axis, load.position, load.dtype) || has_groups(axis, load)) &&
             guess(kernel.PointCount(load.position)) >= guess(kernel.PointCount(axes)) * points;
    });
  };
  const auto is_stored = [&](AxisId axis) {
    return std::ranges::any_of(kernel.root().stores, [&](const Store& store) {
      return runs_along(axis, store.site.position, kernel.exprs[store.value].dtype);
    });
  };
  const auto stored = std::ranges::find_if(axes, is_stored);
  const auto loaded = std::ranges::find_if(axes, is_loaded);
  if (stored == axes.end() || loaded == axes.end() || is_loaded(*stored)) return std::nullopt;
  const AxisId axis = *stored;
  MakeInnermost(kernel, *loaded);
  return axis;
}

std::optional<Strips> ChooseStrips(Kernel& kernel, const SizeGuess& guess,
                                   const Thresholds& thresholds) {
  if (kernel.stages.size() == 1) return StripsOfCrossing(kernel, guess, thresholds);
  const int64_t length = thresholds.strip_length;
  if (kernel.stages.size() > 2 || !kernel.stages.back().stores.empty()) return std::nullopt;
  if (const std::optional<AxisId> axis = AxisOfReuse(kernel, guess)) return Strips{*axis, length};
  const std::optional<AxisId> axis = AxisOfResults(kernel, guess);
  if (!axis) return std::nullopt;
  // It reads as many runs of memory at once as a transposing copy does.
  const std::vector<double> distances = MemoryDistances(kernel, guess);
  std::vector<AxisId> apart = kernel.stages.back().axes;
  std::erase_if(apart,
                [&](AxisId own) { return distances[own] < distances[kernel.root().axes.back()]; });
  const double runs = std::max(1.0, guess(kernel.PointCount(apart)));
  return Strips{*axis,
                std::max<int64_t>(1, static_cast<int64_t>(static_cast<double>(length) / runs))};
}

void MoveToOwnStage(Kernel& kernel, const Strips& strips) {
  Stage& root = kernel.stages[kRoot];
  Stage strip{.axes = strips.whole_axes, .stores = std::exchange(root.stores, {})};
  strip.axes.insert(strip.axes.begin(), strips.axis);
  strip.children = root.children;
  for (StageId& leaf : strip.children) ++leaf;
  for (const AxisId axis : strip.axes) std::erase(root.axes, axis);
  root.children = {1};
  kernel.stages.insert(kernel.stages.begin() + 1, std::move(strip));
}

// Such rows may do as well without strips, in flat groups or with their few results scattered.
std::optional<Strips> SplitOffCrossedRows(Kernel& kernel, const SizeGuess& guess,
                                          const Thresholds& thresholds) {
  if (kernel.stages.size() == 1) return std::nullopt;
  Kernel stripped = kernel;
  std::optional<Strips> strips = StripsOfCrossedRows(stripped, guess, thresholds);
  if (!strips) return std::nullopt;
  MoveToOwnStage(stripped, *strips);
  const Machine common = CommonMachine(thresholds);
  if (CyclesWithBestLanes({stripped, strips, guess, common}) >=
      CyclesWithBestLanes({kernel, std::nullopt, guess, common}))
    return std::nullopt;
  kernel = std::move(stripped);
  return strips;
}

}  // namespace

std::optional<Strips> SplitOffStrips(Kernel& kernel, const SizeGuess& guess,
                                     const Thresholds& thresholds) {
  if (kernel.root().axes.size() < 2 || kernel.HasColumnReductions()) return std::nullopt;
  const std::optional<GroupTransposition> groups =
      FindGroupTransposition(kernel, guess, thresholds);
  if (groups && groups->conditions.empty()) return SplitOffStrips(kernel, groups->axes, thresholds);
  std::optional<Strips> strips = ChooseStrips(kernel, guess, thresholds);
  if (!strips) return SplitOffCrossedRows(kernel, guess, thresholds);
  MoveToOwnStage(kernel, *strips);
  return strips;
}

Strips SplitOffStrips(Kernel& kernel, const GroupAxes& axes, const Thresholds& thresholds) {
  MakeInnermost(kernel, axes.lanes);
  MakeInnermost(kernel, axes.flat);
  Strips strips{axes.strip, thresholds.strip_length, Strips::RootLanes::kOverGroups};
  MoveToOwnStage(kernel, strips);
  return strips;
}

bool HasFewStrips(const Choices& choices) {
  if (!choices.CopiesInStrips() || !TransposesStores(choices, kRoot)) return false;
  const Kernel& kernel = choices.kernel;
  const int64_t count =
      CeilDiv(kernel.extents[choices.strips->axis], choices.strips->length).constant().value_or(0);
  return count > 1 && count <= tuning::kMostInnerStrips &&
         choices.guess(kernel.PointCount(kernel.root().axes)) >
             static_cast<double>(count * choices.Lanes(kRoot));
}

void RoundStripsToSteps(Choices& choices) {
  const int width = choices.stages[choices.kernel.root().children.front()].lanes.width;
  int64_t& length = choices.strips->length;
  length = *CheckedRoundUp(length, std::lcm(width, tree::kWidestSquare));
}

}  // namespace smelt
