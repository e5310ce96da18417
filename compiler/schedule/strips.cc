#include "compiler/schedule/strips.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compiler/kernel/axis_order.h"
#include "compiler/kernel/variation.h"
#include "compiler/machine.h"
#include "compiler/tree/lane_pattern.h"
#include "ir/types/checked_math.h"

namespace smelt {
namespace {

// A load or a store of an elementwise kernel.
struct Access {
  Affine position;
  int bytes;
  // Those that its guard or its loaded indices vary along.
  AxisSet irregular_axes;

  bool IsContiguous(AxisId axis, const SizeGuess& guess) const {
    return guess(position.Stride(axis)) == bytes;
  }
  // A transposition copies only whole rows that lie evenly apart.
  bool IsGathered(AxisId lanes, AxisId strip, const SizeGuess& guess) const {
    return position.Uses(strip) && (!position.loaded.empty() || irregular_axes.contains(strip)) &&
           !IsShortStep(static_cast<int64_t>(guess(position.Stride(lanes))), bytes);
  }
};

// Those that vary along every axis of the root, or along its innermost and another with at least
// `least` elements, as a part of a stack does.
std::vector<Access> LargeAccesses(const Kernel& kernel, const SizeGuess& guess, int64_t least) {
  const std::vector<AxisSet> axes_of = AxesOfExprs(kernel);
  const std::vector<AxisId>& root = kernel.root().axes;
  std::vector<Access> accesses;
  for (const Expr& load : kernel.exprs) {
    if (load.kind != Expr::Kind::kLoad || IsAtBorder(kernel, load)) continue;
    AxisSet irregular;
    for (const Affine::Term& index : load.position.loaded)
      irregular.insert(axes_of[index.variable].begin(), axes_of[index.variable].end());
    std::vector<AxisId> axes = root;
    std::erase_if(
        axes, [&](AxisId axis) { return !load.position.Uses(axis) && !irregular.contains(axis); });
    for (const ExprId guard : load.operands)
      irregular.insert(axes_of[guard].begin(), axes_of[guard].end());
    if (axes == root ||
        (axes.size() > 1 && axes.back() == root.back() && guess(kernel.PointCount(axes)) >= least))
      accesses.push_back({load.position, ByteSize(load.dtype), std::move(irregular)});
  }
  for (const Store& store : kernel.root().stores) {
    if (store.site.position.axes.size() == root.size())
      accesses.push_back({store.site.position, ByteSize(kernel.exprs[store.value].dtype)});
  }
  return accesses;
}

void MakeInnermost(Kernel& kernel, AxisId axis) {
  std::vector<AxisId>& axes = kernel.stages[kRoot].axes;
  std::erase(axes, axis);
  axes.push_back(axis);
}

// Whether a store is contiguous along the axis, and few of its lanes would be in a tail.
bool StoresWholeVectors(const Kernel& kernel, AxisId axis, const SizeGuess& guess) {
  const Dim& length = kernel.extents[axis];
  return !guess.MayBeTiny(length) &&
         std::ranges::any_of(kernel.root().stores, [&](const Store& store) {
           const int bytes = ByteSize(kernel.exprs[store.value].dtype);
           return store.site.position.Stride(axis) == bytes &&
                  (guess(length) >= tuning::kLeastStoredSide ||
                   IsMultiple(length * bytes, kCacheLine));
         });
}

// Lanes go along the axis that leaves fewer tensors to gather, if it fills a vector. Of two long
// axes, they then go along the one that leaves fewer to transpose. In a tie, a load is quicker to
// transpose than a store. Otherwise they go along the longer.
bool SuitsLanesBetter(const Kernel& kernel, const std::vector<Access>& accesses, AxisId axis,
                      AxisId other, const SizeGuess& guess) {
  int fewer_gathered = 0;
  int fewer_transposed = 0;
  for (const Access& access : accesses) {
    if (access.IsGathered(other, axis, guess)) ++fewer_gathered;
    if (access.IsGathered(axis, other, guess)) --fewer_gathered;
    if (access.IsContiguous(axis, guess)) ++fewer_transposed;
    if (access.IsContiguous(other, guess)) --fewer_transposed;
  }
  const double length = guess(kernel.extents[axis]);
  const double other_length = guess(kernel.extents[other]);
  if (fewer_gathered != 0 && (fewer_gathered > 0 ? length : other_length) >= tuning::kWideSide)
    return fewer_gathered > 0;
  const bool is_stored = StoresWholeVectors(kernel, axis, guess);
  if (is_stored != StoresWholeVectors(kernel, other, guess) &&
      (is_stored ? -fewer_transposed : fewer_transposed) <= 0)
    return is_stored;
  return fewer_transposed != 0 && std::min(length, other_length) >= tuning::kLongTransposedSide
             ? fewer_transposed > 0
             : length > other_length;
}

// Whether `axis` is so short that it may lie flat across the lanes, within the innermost. A store
// must be contiguous along it, in runs that are close together. Only plain loads are woven.
bool SuitsWeaving(const Kernel& kernel, const std::vector<Access>& accesses, AxisId axis,
                  const SizeGuess& guess) {
  const AxisId innermost = kernel.root().axes.back();
  const auto runs_along_it = [&](const Store& store) {
    const Affine& at = store.site.position;
    return at.Stride(axis) == ByteSize(kernel.exprs[store.value].dtype) &&
           guess(at.Stride(innermost)) < 2 * kCacheLine;
  };
  const auto would_be_gathered = [&](const Access& access) {
    return !access.irregular_axes.empty() && access.IsContiguous(innermost, guess);
  };
  return kernel.extents[axis].constant().value_or(INT64_MAX) <= kMaxWovenRuns &&
         std::ranges::any_of(kernel.root().stores, runs_along_it) &&
         std::ranges::none_of(accesses, would_be_gathered);
}

// If a large tensor is contiguous along another axis than the innermost: the one of the two that
// suits lanes less. The other becomes the innermost. But one that suits weaving goes inside that
// instead.
std::optional<AxisId> AxisOfTransposition(Kernel& kernel, const SizeGuess& guess, int64_t least) {
  std::vector<AxisId>& axes = kernel.stages[kRoot].axes;
  const AxisId innermost = axes.back();
  const auto is_tiny = [&](AxisId axis) {
    return kernel.extents[axis].constant().value_or(INT64_MAX) <= tuning::kLongestFlatSide;
  };
  const std::vector<Access> accesses = LargeAccesses(kernel, guess, least);
  for (const Access& access : accesses) {
    auto contiguous =
        std::ranges::find_if(axes, [&](AxisId axis) { return access.IsContiguous(axis, guess); });
    // Failing that, a reversed axis or one with a short step does as well.
    for (size_t i = axes.size(); contiguous == axes.end() && i-- > 0;) {
      if (IsShortStep(access.position.Stride(axes[i]), access.bytes)) contiguous = axes.begin() + i;
    }
    if (contiguous == axes.end() || *contiguous == innermost) continue;
    // Both may lie flat across the lanes.
    if (axes.size() > 2 && contiguous == axes.end() - 2 && is_tiny(*contiguous) &&
        is_tiny(innermost))
      continue;
    if (SuitsLanesBetter(kernel, accesses, *contiguous, innermost, guess))
      std::swap(*contiguous, axes.back());
    if (SuitsWeaving(kernel, accesses, *contiguous, guess)) {
      MakeInnermost(kernel, *contiguous);
      return std::nullopt;
    }
    if (guess(kernel.extents[axes.back()]) >= tuning::kMinExtent) return *contiguous;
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
  const int64_t length = thresholds.strip_length;
  if (kernel.stages.size() == 1) {
    const std::optional<AxisId> axis = AxisOfTransposition(kernel, guess, thresholds.small_kernel);
    return axis ? std::optional(Strips{*axis, length}) : std::nullopt;
  }
  if (!kernel.stages.back().stores.empty()) return std::nullopt;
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

void MoveToOwnStage(Kernel& kernel, AxisId axis) {
  Stage& root = kernel.stages[kRoot];
  Stage strip{.axes = {axis}, .stores = std::exchange(root.stores, {})};
  if (kernel.stages.size() == 2) strip.children = {2};
  std::erase(root.axes, axis);
  root.children = {1};
  kernel.stages.insert(kernel.stages.begin() + 1, std::move(strip));
}

}  // namespace

std::optional<Strips> SplitOffStrips(Kernel& kernel, const SizeGuess& guess,
                                     const Thresholds& thresholds) {
  if (kernel.root().axes.size() < 2 || kernel.stages.size() > 2 || kernel.HasColumnReductions())
    return std::nullopt;
  const std::optional<GroupTransposition> groups =
      FindGroupTransposition(kernel, guess, thresholds);
  if (groups && groups->conditions.empty()) return SplitOffStrips(kernel, groups->axes, thresholds);
  const std::optional<Strips> strips = ChooseStrips(kernel, guess, thresholds);
  if (strips) MoveToOwnStage(kernel, strips->axis);
  return strips;
}

Strips SplitOffStrips(Kernel& kernel, const GroupAxes& axes, const Thresholds& thresholds) {
  MakeInnermost(kernel, axes.lanes);
  MakeInnermost(kernel, axes.flat);
  MoveToOwnStage(kernel, axes.strip);
  return {axes.strip, thresholds.strip_length, /*moves_groups=*/true};
}

void RoundStripsToSteps(Choices& choices) {
  const int width = choices.stages[choices.kernel.root().children.front()].lanes.width;
  int64_t& length = choices.strips->length;
  length = *CheckedRoundUp(length, std::lcm(width, tree::kWidestSquare));
}

}  // namespace smelt
