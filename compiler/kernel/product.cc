#include "compiler/kernel/product.h"

#include <algorithm>

namespace smelt {
namespace {

// With fewer terms in a sum, storing it costs more than computing it.
constexpr double kMinTerms = 16;
constexpr double kMinReuse = 4;
// It fills a vector.
constexpr double kWideSide = 16;

std::vector<ExprId> LoadsBelow(const std::vector<Expr>& exprs, ExprId top) {
  const std::vector<bool> needed = NeededFor(exprs, {top});
  std::vector<ExprId> loads;
  for (ExprId id = 0; id <= top; ++id) {
    if (needed[id] && exprs[id].is_load()) loads.push_back(id);
  }
  return loads;
}

}  // namespace

std::optional<std::array<Factor, 2>> AsLargeProduct(
    const Reduction& reduction, const std::vector<Expr>& exprs, const std::vector<Dim>& extents,
    const std::vector<AxisId>& kept, const SizeGuess& guess, const Thresholds& thresholds) {
  const double terms = guess(reduction.count);
  if (!reduction.factor || terms < kMinTerms) return std::nullopt;
  std::array<Factor, 2> sides = {Factor{{}, LoadsBelow(exprs, reduction.value)},
                                 Factor{{}, LoadsBelow(exprs, *reduction.factor)}};
  for (int side = 0; side < 2; ++side) {
    double reuse = 1;
    for (AxisId axis : kept) {
      const auto uses_axis = [&](ExprId load) { return exprs[load].position.Uses(axis); };
      if (std::ranges::none_of(sides[side].loads, uses_axis) ||
          std::ranges::any_of(sides[1 - side].loads, uses_axis))
        continue;
      sides[side].own_axes.push_back(axis);
      reuse *= guess(extents[axis]);
    }
    const int64_t least =
        reuse >= kWideSide ? thresholds.wide_side_elements : thresholds.narrow_side_elements;
    if (reuse < kMinReuse || reuse * terms < least) return std::nullopt;
  }
  return sides;
}

bool IsOneReductionPerRow(const Kernel& kernel) {
  return kernel.stages.size() == 2 && kernel.reductions.size() == 1 &&
         !kernel.HasColumnReductions() && kernel.stages.back().stores.empty();
}

}  // namespace smelt
