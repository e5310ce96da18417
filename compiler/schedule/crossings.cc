#include "compiler/schedule/crossings.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "compiler/kernel/axis_order.h"
#include "compiler/kernel/variation.h"
#include "compiler/machine.h"
#include "compiler/schedule/near_axes.h"
#include "compiler/tree/lane_pattern.h"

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

// The large accesses, and the smaller loads that vary along both axes, such as a softmax's maxima.
// Those are transposed anew at each point that repeats them.
std::vector<Access> AccessesOfBothAxes(const Kernel& kernel, std::vector<Access> large, AxisId axis,
                                       AxisId other) {
  for (const Expr& load : kernel.exprs) {
    const Affine& at = load.position;
    if (load.kind == Expr::Kind::kLoad && load.is_plain_load() && at.Uses(axis) && at.Uses(other) &&
        std::ranges::count(large, at, &Access::position) == 0)
      large.push_back({at, ByteSize(load.dtype)});
  }
  return large;
}

// Lanes go along the axis that leaves fewer tensors to gather, if it fills a vector. Of two long
// axes, they then go along the one that leaves fewer to transpose. In a tie, a load is quicker to
// transpose than a store. Otherwise they go along the longer.
bool SuitsLanesBetter(const Kernel& kernel, const std::vector<Access>& accesses, AxisId axis,
                      AxisId other, const SizeGuess& guess) {
  int fewer_gathered = 0;
  int fewer_transposed = 0;
  for (const Access& access : AccessesOfBothAxes(kernel, accesses, axis, other)) {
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

// The end of the root's axes if there is none. A reversed one, or one with a short step, will do.
std::vector<AxisId>::iterator ContiguousAxis(Kernel& kernel, const Access& access,
                                             const SizeGuess& guess) {
  std::vector<AxisId>& axes = kernel.stages[kRoot].axes;
  auto found =
      std::ranges::find_if(axes, [&](AxisId axis) { return access.IsContiguous(axis, guess); });
  for (size_t i = axes.size(); found == axes.end() && i-- > 0;) {
    if (IsShortStep(access.position.Stride(axes[i]), access.bytes)) found = axes.begin() + i;
  }
  return found;
}

// Of the first access that is contiguous along `first`. There are none if some load is irregular.
NearAxes NearAxesFrom(const Kernel& kernel, const std::vector<Access>& accesses, AxisId first,
                      const SizeGuess& guess) {
  const auto access = std::ranges::find_if(
      accesses, [&](const Access& own) { return own.IsContiguous(first, guess); });
  if (access == accesses.end() ||
      std::ranges::any_of(accesses, [](const Access& own) { return !own.irregular_axes.empty(); }))
    return {};
  return NearAxes::Of(kernel, access->position, guess);
}

// The first axis is cut. Loads that need no transposition are quickest in long runs. Without such
// loads, small steps are.
Strips StripsOver(const Kernel& kernel, const std::vector<AxisId>& axes, int bytes,
                  const SizeGuess& guess, const Thresholds& thresholds) {
  Strips strips{.axis = axes.front(), .whole_axes = {axes.begin() + 1, axes.end()}};
  if (axes.size() > 1) strips.root_lanes = Strips::RootLanes::kAlongLastAxis;
  int64_t points = thresholds.strip_length;
  if (std::ranges::none_of(kernel.exprs, [&](const Expr& load) {
        return load.kind == Expr::Kind::kLoad &&
               RunsAlongRows(kernel, load.position, load.dtype, kernel.root().axes.back(), guess);
      })) {
    strips.most_lanes = std::max(tuning::kLanesOfSmallStep, kCacheLine / bytes);
    if (bytes > 2 && kernel.PointCount(axes).constant().value_or(INT64_MAX) > points) points /= 2;
  }
  strips.length = std::max<int64_t>(1, points / *kernel.PointCount(strips.whole_axes).constant());
  return strips;
}

// Where the contiguous axes of both sides are too short for the lanes, those go along a long axis
// next to either. Both sides are then transposed.
std::optional<Strips> StripsOfShortSides(Kernel& kernel, const std::array<NearAxes, 2>& sides,
                                         const SizeGuess& guess, const Thresholds& thresholds) {
  const auto length = [&](std::optional<AxisId> axis) {
    return axis ? guess(kernel.extents[*axis]) : 0;
  };
  const auto fills_lanes = [&](const NearAxes& side) {
    return side.short_axes.empty() ||
           length(side.first()) >= tuning::kHalfSide * std::max(1, 4 / side.bytes);
  };
  const std::optional<AxisId> lanes = std::ranges::max({sides[0].next, sides[1].next}, {}, length);
  if (std::ranges::any_of(sides, fills_lanes) || length(lanes) < tuning::kWideSide)
    return std::nullopt;
  std::vector<AxisId> axes;
  for (const NearAxes& side : sides) {
    for (const AxisId axis : side.Within(*lanes)) {
      std::erase(axes, axis);
      axes.push_back(axis);
    }
  }
  // There is one at least, since the side that gave the lanes has a short axis.
  const auto longest = std::ranges::max_element(
      axes, {}, [&](AxisId axis) { return kernel.extents[axis].constant().value_or(INT64_MAX); });
  std::rotate(axes.begin(), longest, longest + 1);
  const std::optional<int64_t> whole =
      kernel.PointCount(std::vector(axes.begin() + 1, axes.end())).constant();
  if (whole.value_or(0) < 1 ||
      static_cast<double>(*whole) * std::min(length(axes.front()), tuning::kWideSide) >
          tuning::kMostPointsInStrip)
    return std::nullopt;
  MakeInnermost(kernel, *lanes);
  return StripsOver(kernel, axes, sides.front().bytes, guess, thresholds);
}

}  // namespace

std::optional<Strips> StripsOfCrossing(Kernel& kernel, const SizeGuess& guess,
                                       const Thresholds& thresholds) {
  std::vector<AxisId>& axes = kernel.stages[kRoot].axes;
  const AxisId innermost = axes.back();
  const auto is_tiny = [&](AxisId axis) {
    return kernel.extents[axis].constant().value_or(INT64_MAX) <= tuning::kLongestFlatSide;
  };
  const std::vector<Access> accesses = LargeAccesses(kernel, guess, thresholds.small_kernel);
  const auto near = [&](AxisId first) { return NearAxesFrom(kernel, accesses, first, guess); };
  for (const Access& access : accesses) {
    const auto contiguous = ContiguousAxis(kernel, access, guess);
    if (contiguous == axes.end() || *contiguous == innermost) continue;
    // Both may lie flat across the lanes.
    if (axes.size() > 2 && contiguous == axes.end() - 2 && is_tiny(*contiguous) &&
        is_tiny(innermost))
      continue;
    if (auto strips =
            StripsOfShortSides(kernel, {near(innermost), near(*contiguous)}, guess, thresholds))
      return strips;
    if (SuitsLanesBetter(kernel, accesses, *contiguous, innermost, guess))
      std::swap(*contiguous, axes.back());
    const bool fills_lanes = guess(kernel.extents[axes.back()]) >= tuning::kMinExtent;
    const std::vector<AxisId> within = near(*contiguous).Within(axes.back());
    if (fills_lanes && within.size() > 1)
      return StripsOver(kernel, within, access.bytes, guess, thresholds);
    if (SuitsWeaving(kernel, accesses, *contiguous, guess)) {
      MakeInnermost(kernel, *contiguous);
      return std::nullopt;
    }
    if (fills_lanes) return StripsOver(kernel, {*contiguous}, access.bytes, guess, thresholds);
  }
  return std::nullopt;
}

}  // namespace smelt
