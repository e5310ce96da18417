#include "compiler/schedule/strips.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compiler/kernel/contraction.h"
#include "compiler/machine.h"
#include "ir/types/checked_math.h"

namespace smelt {
namespace {

// If a tensor as large as the result is contiguous along another axis than the innermost: the
// shorter of the two. The longer becomes the innermost.
std::optional<AxisId> AxisOfTransposition(Kernel& kernel, const SizeGuess& guess) {
  std::vector<AxisId>& axes = kernel.stages[kRoot].axes;
  const AxisId innermost = axes.back();
  for (const Expr& load : kernel.exprs) {
    if (load.kind != Expr::Kind::kLoad || !load.position.Uses(innermost) ||
        load.position.axes.size() != axes.size())
      continue;
    const auto contiguous = std::ranges::find_if(axes, [&](AxisId axis) {
      return guess(load.position.Stride(axis)) == ByteSize(load.dtype);
    });
    if (contiguous == axes.end() || *contiguous == innermost) continue;
    if (guess(kernel.extents[*contiguous]) > guess(kernel.extents[innermost]))
      std::swap(*contiguous, axes.back());
    if (guess(kernel.extents[axes.back()]) >= tuning::kMinExtent) return *contiguous;
  }
  return std::nullopt;
}

// An outer axis of the root along which an operand of the reduction stays the same.
std::optional<AxisId> AxisOfReuse(const Kernel& kernel, const SizeGuess& guess) {
  const std::vector<AxisId>& axes = kernel.root().axes;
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
    if (is_long(*axis) && is_long(axes.back()) && some_load(axes.back(), *axis) &&
        some_load(*axis, axes.back()))
      return *axis;
  }
  return std::nullopt;
}

// The lanes go across the side that can be read in whole vectors, and the strips along the other.
Strips StripsOfContraction(Kernel& kernel, const SizeGuess& guess, const Thresholds& thresholds,
                           const PatternBuffers& buffers) {
  const Sides sides = SidesOf(kernel.reductions.front(), kernel.exprs, kernel.root().axes);
  const auto is_contiguous = [&](const Affine& position, DType dtype, AxisId axis) {
    return guess(position.Stride(axis)) == ByteSize(dtype);
  };
  const auto packed_loads = [&](const Side& side, AxisId axis) {
    std::vector<ExprId> loads = side.loads;
    std::erase_if(loads, [&](ExprId id) {
      const Affine& position = kernel.exprs[id].position;
      return !position.Uses(axis) || !position.Uses(kernel.stages.back().axes.back()) ||
             !tree::CanPack(kernel, id, buffers);
    });
    return loads;
  };
  const auto merit = [&](const std::pair<int, AxisId>& choice) {
    const auto [side, axis] = choice;
    const bool loads_well =
        !packed_loads(sides[side], axis).empty() ||
        std::ranges::any_of(sides[side].loads, [&, axis = axis](ExprId id) {
          return is_contiguous(kernel.exprs[id].position, kernel.exprs[id].dtype, axis);
        });
    const bool stores_well =
        std::ranges::all_of(kernel.root().stores, [&, axis = axis](const Store& store) {
          return is_contiguous(store.site.position, kernel.exprs[store.value].dtype, axis);
        });
    const double extent = guess(kernel.extents[axis]);
    return std::tuple(extent >= tuning::kMinExtent, loads_well, stores_well, extent);
  };
  std::vector<std::pair<int, AxisId>> choices;
  for (int side = 0; side < 2; ++side) {
    for (AxisId axis : sides[side].own_axes) choices.emplace_back(side, axis);
  }
  const auto [side, lanes] = std::ranges::max(choices, {}, merit);
  std::vector<AxisId>& axes = kernel.stages[kRoot].axes;
  std::erase(axes, lanes);
  axes.push_back(lanes);

  // An axis that is sure to be long enough beats one that is only likely to be longer.
  const AxisId rows = std::ranges::max(sides[1 - side].own_axes, {}, [&](AxisId axis) {
    return std::pair(kernel.extents[axis].constant().value_or(0) >= tuning::kEnoughRows,
                     guess(kernel.extents[axis]));
  });
  const Reduction& sum = kernel.reductions.front();
  const auto fitting = static_cast<int64_t>(thresholds.product_strip_bytes /
                                            (guess(sum.count) * ByteSize(sum.element_dtype)));
  return {rows,
          std::max(std::min(fitting, thresholds.strip_length) / tuning::kEnoughRows *
                       tuning::kEnoughRows,
                   tuning::kEnoughRows),
          packed_loads(sides[side], lanes)};
}

std::optional<Strips> ChooseStrips(Kernel& kernel, const SizeGuess& guess,
                                   const Thresholds& thresholds, const PatternBuffers& buffers) {
  if (IsOneReductionPerRow(kernel) &&
      IsLargeContraction(kernel.reductions.front(), kernel.exprs, kernel.extents,
                         kernel.root().axes, guess, thresholds))
    return StripsOfContraction(kernel, guess, thresholds, buffers);
  const std::optional<AxisId> axis =
      kernel.stages.size() == 1 ? AxisOfTransposition(kernel, guess) : AxisOfReuse(kernel, guess);
  return axis ? std::optional(Strips{*axis, thresholds.strip_length}) : std::nullopt;
}

}  // namespace

std::optional<Strips> SplitOffStrips(Kernel& kernel, const SizeGuess& guess,
                                     const Thresholds& thresholds, const PatternBuffers& buffers) {
  if (kernel.root().axes.size() < 2 || kernel.stages.size() > 2 || kernel.HasColumnReductions())
    return std::nullopt;
  const bool is_elementwise = kernel.stages.size() == 1;
  if (!is_elementwise && !kernel.stages.back().stores.empty()) return std::nullopt;
  std::optional<Strips> strips = ChooseStrips(kernel, guess, thresholds, buffers);
  if (!strips) return std::nullopt;

  Stage& root = kernel.stages[kRoot];
  Stage strip{.axes = {strips->axis}, .stores = std::exchange(root.stores, {})};
  if (!is_elementwise) strip.children = {2};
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
