#include "compiler/kernel/contraction.h"

#include <algorithm>

#include "compiler/machine.h"

namespace smelt {
namespace {

std::vector<ExprId> LoadsBelow(const std::vector<Expr>& exprs, ExprId top) {
  const std::vector<bool> needed = NeededFor(exprs, {top});
  std::vector<ExprId> loads;
  for (ExprId id = 0; id <= top; ++id) {
    if (needed[id] && exprs[id].is_load()) loads.push_back(id);
  }
  return loads;
}

}  // namespace

Sides SidesOf(const Reduction& reduction, const std::vector<Expr>& exprs,
              const std::vector<AxisId>& kept) {
  Sides sides = {Side{{}, LoadsBelow(exprs, reduction.value)},
                 Side{{}, LoadsBelow(exprs, reduction.contraction->factor)}};
  for (AxisId axis : kept) {
    const auto varies = [&](const Side& side) {
      return std::ranges::any_of(side.loads,
                                 [&](ExprId load) { return exprs[load].position.Uses(axis); });
    };
    if (varies(sides[0]) != varies(sides[1]))
      sides[varies(sides[0]) ? 0 : 1].own_axes.push_back(axis);
  }
  return sides;
}

bool IsLargeContraction(const Reduction& reduction, const std::vector<Expr>& exprs,
                        const std::vector<Dim>& extents, const std::vector<AxisId>& kept,
                        const SizeGuess& guess, const Thresholds& thresholds) {
  const double terms = guess(reduction.count);
  if (!reduction.contraction || terms < tuning::kMinTerms) return false;
  return std::ranges::all_of(SidesOf(reduction, exprs, kept), [&](const Side& side) {
    double reuse = 1;
    for (AxisId axis : side.own_axes) reuse *= guess(extents[axis]);
    const int64_t least = reuse >= tuning::kWideSide ? thresholds.wide_side_elements
                                                     : thresholds.narrow_side_elements;
    return reuse >= tuning::kMinReuse && reuse * terms >= least;
  });
}

bool IsOneReductionPerRow(const Kernel& kernel) {
  return kernel.stages.size() == 2 && kernel.reductions.size() == 1 &&
         !kernel.HasColumnReductions() && kernel.stages.back().stores.empty();
}

}  // namespace smelt
