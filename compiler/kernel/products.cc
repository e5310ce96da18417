#include "compiler/kernel/products.h"

#include <algorithm>
#include <array>
#include <optional>
#include <ranges>
#include <tuple>

#include "compiler/kernel/variation.h"

namespace smelt {
namespace {

// The innermost, unless it is too short to fill a block and another is longer.
AxisId AxisOfTerms(const Kernel& kernel, StageId sum, const SizeGuess& guess) {
  return std::ranges::max(kernel.stages[sum].axes | std::views::reverse, {}, [&](AxisId axis) {
    return std::min(guess(kernel.extents[axis]), tuning::kEnoughTerms);
  });
}

std::optional<Product> AsProduct(const Kernel& kernel, const std::vector<AxisSet>& axes_of,
                                 StageId sum, AxisId rows, AxisId columns, const SizeGuess& guess) {
  const Stage& stage = kernel.stages[sum];
  if (!stage.children.empty() || !stage.stores.empty() || stage.reductions.size() != 1)
    return std::nullopt;
  const Reduction& reduction = kernel.reductions[stage.reductions.front()];
  if (!reduction.contraction || reduction.mask) return std::nullopt;
  const Product product{sum, rows, columns, AxisOfTerms(kernel, sum, guess),
                        axes_of[reduction.contraction->factor].contains(columns)};
  const AxisSet& left = axes_of[product.left(kernel)];
  const AxisSet& right = axes_of[product.right(kernel)];
  const bool has_two_sides = left.contains(rows) && !left.contains(columns) &&
                             right.contains(columns) && !right.contains(rows);
  return has_two_sides ? std::optional(product) : std::nullopt;
}

// Otherwise lanes along the terms, or across a batch, do better.
bool FillsPatches(const ProductSizes& sizes, bool has_batch, const Thresholds& thresholds) {
  const auto [shorter, longer] = std::minmax(sizes.rows, sizes.columns);
  const double least_shorter = sizes.terms >= tuning::kMinTerms ? 2 : tuning::kHalfSide;
  const double least_longer = !has_batch && sizes.terms >= tuning::kManyTerms
                                  ? tuning::kLeastSideOfManyTerms
                                  : tuning::kHalfSide;
  return shorter >= least_shorter && longer >= least_longer && sizes.terms >= 2 &&
         sizes.rows * sizes.columns * sizes.terms >= thresholds.product_terms;
}

}  // namespace

bool ProductSizes::IsLarge(const Thresholds& thresholds) const {
  const auto is_reused = [&](double reuse) {
    const int64_t least = reuse >= tuning::kWideSide ? thresholds.wide_side_elements
                                                     : thresholds.narrow_side_elements;
    return reuse >= tuning::kMinReuse && reuse * terms >= least;
  };
  std::array sorted = {rows, columns, terms};
  std::ranges::sort(sorted);
  return (terms >= tuning::kMinTerms && is_reused(rows) && is_reused(columns)) ||
         (sorted[0] >= 2 && sorted[1] >= tuning::kLongSide && terms >= tuning::kMinReuse);
}

ExprId Product::left(const Kernel& kernel) const {
  return factor_is_right ? reduction(kernel).value : reduction(kernel).contraction->factor;
}

ExprId Product::right(const Kernel& kernel) const {
  return factor_is_right ? reduction(kernel).contraction->factor : reduction(kernel).value;
}

void Product::SetSides(Kernel& kernel, ExprId left, ExprId right) const {
  Reduction& own = kernel.reductions[kernel.stages[sum].reductions.front()];
  own.value = factor_is_right ? left : right;
  own.contraction->factor = factor_is_right ? right : left;
}

ProductSizes Product::Sizes(const Kernel& kernel, const SizeGuess& guess) const {
  return {guess(kernel.extents[rows]), guess(kernel.extents[columns]),
          guess(kernel.extents[terms])};
}

bool IsOneReductionPerRow(const Kernel& kernel) {
  return kernel.stages.size() == 2 && kernel.reductions.size() == 1 &&
         !kernel.HasColumnReductions() && kernel.stages.back().stores.empty();
}

std::vector<Product> WaysToMultiply(const Kernel& kernel, const SizeGuess& guess,
                                    const Thresholds& thresholds) {
  std::vector<Product> ways;
  if (!IsOneReductionPerRow(kernel)) return ways;
  const std::vector<AxisSet> axes_of = AxesOfExprs(kernel);
  const bool has_batch = kernel.root().axes.size() > 2;
  for (AxisId rows : kernel.root().axes) {
    for (AxisId columns : kernel.root().axes) {
      const std::optional<Product> way =
          AsProduct(kernel, axes_of, kernel.root().children.front(), rows, columns, guess);
      if (way && FillsPatches(way->Sizes(kernel, guess), has_batch, thresholds))
        ways.push_back(*way);
    }
  }
  return ways;
}

std::vector<Product> ProductsWithinRows(const Kernel& kernel, const SizeGuess& guess,
                                        const Thresholds& thresholds) {
  std::vector<Product> best;
  if (kernel.HasColumnReductions() || kernel.stages.size() < 3) return best;
  const std::vector<AxisSet> axes_of = AxesOfExprs(kernel);
  const auto merit = [&](const std::vector<Product>& products) {
    const Dim rows = products.empty() ? 0 : kernel.extents[products.front().rows];
    // A symbolic size may be a batch of one.
    const bool is_surely_long =
        static_cast<double>(rows.constant().value_or(0)) >= tuning::kWideSide;
    return std::tuple(products.size(), is_surely_long, guess(rows));
  };
  for (AxisId rows : kernel.root().axes) {
    std::vector<Product> products;
    for (StageId child : kernel.root().children) {
      const Stage& columns = kernel.stages[child];
      if (columns.axes.size() != 1 || columns.children.size() != 1) continue;
      const std::optional<Product> product =
          AsProduct(kernel, axes_of, columns.children.front(), rows, columns.axes.front(), guess);
      if (product && product->Sizes(kernel, guess).IsLarge(thresholds))
        products.push_back(*product);
    }
    if (merit(products) > merit(best)) best = std::move(products);
  }
  return best;
}

}  // namespace smelt
