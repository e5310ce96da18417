#include "compiler/fusion/product_joins.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "compiler/kernel/axis_order.h"
#include "compiler/kernel/products.h"

namespace smelt {
namespace {

bool VariesAlong(const Nest& nest, ExprId top, AxisId axis) {
  const std::vector<bool> needed = NeededFor(nest.exprs, {top});
  for (ExprId id = 0; id <= top; ++id) {
    if (needed[id] && nest.exprs[id].position.Uses(axis)) return true;
  }
  return false;
}

// Beside products, a row is swept on its own, with lanes along each child of the root.
bool SweepsRowsInOrder(const Kernel& kernel, const std::vector<Product>& products,
                       const SizeGuess& guess) {
  return std::ranges::all_of(kernel.root().children, [&](StageId id) {
    const Stage& stage = kernel.stages[id];
    const auto is_in_order = [&](const Affine& position) {
      const double between_rows = std::abs(guess(position.Stride(products.front().rows)));
      return between_rows == 0 ||
             std::abs(guess(position.Stride(stage.axes.back()))) <= between_rows;
    };
    return std::ranges::all_of(stage.children,
                               [&](StageId child) {
                                 return std::ranges::count(products, child, &Product::sum) > 0;
                               }) &&
           std::ranges::all_of(kernel.exprs, [&](const Expr& expr) {
             return expr.kind != Expr::Kind::kLoad || is_in_order(expr.position);
           });
  });
}

// Memory must not grow with the square of a symbolic length.
double Worst(const Dim& size) {
  return size.is_constant() ? static_cast<double>(*size.constant())
                            : std::numeric_limits<double>::infinity();
}

// Threads can share a product's terms only if it is alone. That is worth storing a smaller value.
bool HasMoreTermsThan(const Dim& terms, const Dim& spared) {
  const auto count = static_cast<double>(terms.constant().value_or(0));
  return count > tuning::kLongSide && Worst(spared) <= count;
}

}  // namespace

bool IsLargeProduct(const Nest& nest, const SizeGuess& guess, const Thresholds& thresholds) {
  if (!nest.reduction || !nest.reduction->contraction) return false;
  ProductSizes sizes{1, 1, guess(nest.reduction->count)};
  for (AxisId axis : nest.kept) {
    const bool in_value = VariesAlong(nest, nest.reduction->value, axis);
    if (in_value != VariesAlong(nest, nest.reduction->contraction->factor, axis))
      (in_value ? sizes.rows : sizes.columns) *= guess(nest.extents[axis]);
  }
  return sizes.IsLarge(thresholds);
}

std::optional<Refusal> ReasonAgainstProducts(Kernel fused, int products, const Dim& spared,
                                             const SizeGuess& guess, const Target& target) {
  if (target.device == Device::kCuda || spared == 0) return refusals::kProduct;
  OrderAxes(fused, guess, PaddedAxes(fused));
  const std::vector<Product> found = ProductsWithinRows(fused, guess, target.machine.thresholds);
  if (std::ssize(found) < products) return refusals::kProduct;
  if (!SweepsRowsInOrder(fused, found, guess)) return refusals::kOutOfOrder;
  if (HasMoreTermsThan(fused.extents[found.front().terms], spared)) return refusals::kTooFewRows;
  if (fused.IsSingleSweep()) return std::nullopt;

  const Dim rows = fused.PointCount(fused.root().axes);
  if (guess(rows) < static_cast<double>(target.machine.thresholds.fused_rows))
    return refusals::kTooFewRows;
  // Row buffers shorten the strips, and so each copy of a side serves fewer rows. That pays only
  // for a value that is wider than what the products make of it, or make it of.
  const bool pays = std::ranges::all_of(found, [&](const Product& product) {
    const Dim& columns = fused.extents[product.columns];
    const Dim& terms = fused.extents[product.terms];
    return (std::min(guess(columns), guess(terms)) <= tuning::kMostFusedSide ||
            guess(spared / rows) >= tuning::kHugeRow) &&
           (!(spared / rows).is_constant() ||
            std::min(Worst(columns), Worst(terms)) < Worst(spared / rows));
  });
  return pays ? std::nullopt : std::optional(refusals::kProduct);
}

}  // namespace smelt
