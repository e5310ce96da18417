#include "compiler/schedule/strips.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compiler/kernel/axis_order.h"
#include "compiler/machine.h"
#include "compiler/tree/lane_pattern.h"
#include "ir/types/checked_math.h"

namespace smelt {
namespace {

// The loads and stores that vary along every axis of the root, with their dtypes.
std::vector<std::pair<Affine, DType>> FullAccesses(const Kernel& kernel) {
  std::vector<std::pair<Affine, DType>> accesses;
  for (const Expr& load : kernel.exprs) {
    if (load.kind == Expr::Kind::kLoad) accesses.emplace_back(load.position, load.dtype);
  }
  for (const Store& store : kernel.root().stores)
    accesses.emplace_back(store.site.position, kernel.exprs[store.value].dtype);
  std::erase_if(accesses, [&](const std::pair<Affine, DType>& access) {
    return access.first.axes.size() != kernel.root().axes.size();
  });
  return accesses;
}

// Of two long axes, lanes go along the one that leaves fewer tensors to transpose. Otherwise they
// go along the longer.
bool SuitsLanesBetter(const Kernel& kernel, AxisId axis, AxisId other, const SizeGuess& guess) {
  int lead = 0;
  for (const auto& [position, dtype] : FullAccesses(kernel)) {
    if (guess(position.Stride(axis)) == ByteSize(dtype)) ++lead;
    if (guess(position.Stride(other)) == ByteSize(dtype)) --lead;
  }
  const double length = guess(kernel.extents[axis]);
  const double other_length = guess(kernel.extents[other]);
  return lead != 0 && std::min(length, other_length) >= tuning::kLongTransposedSide
             ? lead > 0
             : length > other_length;
}

// If a tensor as large as the result is contiguous along another axis than the innermost: the one
// of the two that suits lanes less. The other becomes the innermost. But a very short one that a
// store is contiguous along goes inside that instead, to lie flat across the lanes, if its runs are
// close together.
std::optional<AxisId> AxisOfTransposition(Kernel& kernel, const SizeGuess& guess) {
  std::vector<AxisId>& axes = kernel.stages[kRoot].axes;
  const AxisId innermost = axes.back();
  const auto is_tiny = [&](AxisId axis) {
    return kernel.extents[axis].constant().value_or(INT64_MAX) <= tuning::kLongestFlatSide;
  };
  for (const auto& [position, dtype] : FullAccesses(kernel)) {
    auto contiguous =
        std::ranges::find_if(axes, [&, &at = position, bytes = ByteSize(dtype)](AxisId axis) {
          return guess(at.Stride(axis)) == bytes;
        });
    // Failing that, a reversed axis or one with a short step does as well.
    for (size_t i = axes.size(); contiguous == axes.end() && i-- > 0;) {
      if (IsShortStep(position.Stride(axes[i]), ByteSize(dtype))) contiguous = axes.begin() + i;
    }
    if (contiguous == axes.end() || *contiguous == innermost) continue;
    // Both may lie flat across the lanes.
    if (axes.size() > 2 && contiguous == axes.end() - 2 && is_tiny(*contiguous) &&
        is_tiny(innermost))
      continue;
    if (SuitsLanesBetter(kernel, *contiguous, innermost, guess))
      std::swap(*contiguous, axes.back());
    const AxisId other = *contiguous;
    const auto runs_along_it = [&](const Store& store) {
      const Affine& at = store.site.position;
      return at.Stride(other) == ByteSize(kernel.exprs[store.value].dtype) &&
             guess(at.Stride(axes.back())) < 2 * kCacheLine;
    };
    if (kernel.extents[other].constant().value_or(INT64_MAX) <= kMaxWovenRuns &&
        std::ranges::any_of(kernel.root().stores, runs_along_it)) {
      std::rotate(contiguous, contiguous + 1, axes.end());
      return std::nullopt;
    }
    if (guess(kernel.extents[axes.back()]) >= tuning::kMinExtent) return other;
  }
  return std::nullopt;
}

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
  const auto is_loaded = [&](AxisId axis) {
    return std::ranges::any_of(kernel.exprs, [&](const Expr& load) {
      return load.kind == Expr::Kind::kLoad && runs_along(axis, load.position, load.dtype) &&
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
  std::rotate(loaded, loaded + 1, axes.end());
  return axis;
}

std::optional<Strips> ChooseStrips(Kernel& kernel, const SizeGuess& guess, int64_t length) {
  if (kernel.stages.size() == 1) {
    const std::optional<AxisId> axis = AxisOfTransposition(kernel, guess);
    return axis ? std::optional(Strips{*axis, length}) : std::nullopt;
  }
  if (!kernel.stages.back().stores.empty()) return std::nullopt;
  if (const std::optional<AxisId> axis = AxisOfReuse(kernel, guess)) return Strips{*axis, length};
  const std::optional<AxisId> axis = AxisOfResults(kernel, guess);
  if (!axis) return std::nullopt;
  // It reads as many runs of memory at once as a transposing copy does.
  const double points = std::max(1.0, guess(kernel.PointCount(kernel.stages.back().axes)));
  return Strips{*axis,
                std::max<int64_t>(1, static_cast<int64_t>(static_cast<double>(length) / points))};
}

}  // namespace

std::optional<Strips> SplitOffStrips(Kernel& kernel, const SizeGuess& guess,
                                     const Thresholds& thresholds) {
  if (kernel.root().axes.size() < 2 || kernel.stages.size() > 2 || kernel.HasColumnReductions())
    return std::nullopt;
  const std::optional<Strips> strips = ChooseStrips(kernel, guess, thresholds.strip_length);
  if (!strips) return std::nullopt;

  Stage& root = kernel.stages[kRoot];
  Stage strip{.axes = {strips->axis}, .stores = std::exchange(root.stores, {})};
  if (kernel.stages.size() == 2) strip.children = {2};
  std::erase(root.axes, strips->axis);
  root.children = {1};
  kernel.stages.insert(kernel.stages.begin() + 1, std::move(strip));
  return strips;
}

void RoundStripsToSteps(Choices& choices) {
  const int width = choices.stages[choices.kernel.root().children.front()].lanes.width;
  int64_t& length = choices.strips->length;
  length = *CheckedRoundUp(length, std::lcm(width, tree::kWidestSquare));
}

}  // namespace smelt
