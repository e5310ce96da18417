#include "compiler/gpu/tiled_product.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/str_cat.h"
#include "compiler/kernel/axis_order.h"
#include "compiler/kernel/products.h"
#include "compiler/kernel/variation.h"
#include "compiler/reducers/reducer.h"

namespace smelt::gpu {
namespace {

// The fewest bytes between neighbours along an axis, in the loads that a side needs.
double DistanceAlong(const Kernel& kernel, ExprId side, AxisId axis, const SizeGuess& guess) {
  const std::vector<bool> needed = NeededFor(kernel.exprs, {side});
  double least = std::numeric_limits<double>::infinity();
  for (size_t id = 0; id < needed.size(); ++id) {
    const Expr& expr = kernel.exprs[id];
    if (needed[id] && expr.is_load() && expr.position.Uses(axis))
      least = std::min(least, std::abs(guess(expr.position.Stride(axis))));
  }
  return least;
}

// Of one result's block, bundle and total.
int RegistersOfResult(const Kernel& kernel) {
  const auto reducer = MakeReducer(kernel, kernel.root().children.front(), 0);
  int bytes = 0;
  for (const StatePart& part : reducer->traits().narrow) bytes += 2 * ByteSize(part.dtype);
  for (const StatePart& part : reducer->traits().wide) bytes += ByteSize(part.dtype);
  return bytes / 4;
}

void ChoosePatch(TiledProduct& product, const SizeGuess& guess) {
  auto& [rows, columns] = product.sides;
  for (TiledProduct::Side& side : product.sides) {
    while (side.patch_length < kLongestPatchSide &&
           side.tile_length() < guess(product.kernel.PointCount(side.axes)))
      side.patch_length *= 2;
  }
  const int registers = RegistersOfResult(product.kernel);
  while (rows.patch_length * columns.patch_length * registers > kMostStateRegisters)
    (rows.patch_length >= columns.patch_length ? rows : columns).patch_length /= 2;
}

}  // namespace

std::optional<TiledProduct> AsTiledProduct(Kernel kernel, const SizeGuess& guess,
                                           const Thresholds& thresholds) {
  OrderAxes(kernel, guess);
  const std::vector<Product> ways = WaysToMultiply(kernel, guess, thresholds);
  if (ways.empty() || !kernel.row_buffers.empty()) return std::nullopt;
  // The columns get the root's innermost axis, so that neighbouring threads store side by side.
  const Product way = std::ranges::max(ways, {}, [&](const Product& each) {
    return std::ranges::find(kernel.root().axes, each.columns);
  });
  TiledProduct product = {kernel, {{{way.left(kernel)}, {way.right(kernel)}}}};
  auto& [rows, columns] = product.sides;
  const std::vector<AxisSet> axes_of = AxesOfExprs(kernel);
  for (const AxisId axis : kernel.root().axes) {
    const bool is_left = axes_of[rows.value].contains(axis);
    const bool is_right = axes_of[columns.value].contains(axis);
    (is_left == is_right ? product.batch : is_left ? rows.axes : columns.axes).push_back(axis);
  }
  ChoosePatch(product, guess);
  double tiles = guess(kernel.PointCount(product.batch));
  for (TiledProduct::Side& side : product.sides) {
    const double length = guess(kernel.PointCount(side.axes));
    if (length < kShortestProductSide) return std::nullopt;
    tiles *= std::ceil(length / side.tile_length());
    side.lies_along_terms = DistanceAlong(kernel, side.value, product.sum().axes.back(), guess) <
                            DistanceAlong(kernel, side.value, side.axes.back(), guess);
  }
  if (tiles < kFewestTiles && guess(kernel.PointCount(product.sum().axes)) > 2 * kLongInnerSweep)
    return std::nullopt;
  return product;
}

std::string ToString(const TiledProduct& product) {
  const auto size = [&](const std::vector<AxisId>& axes) {
    return product.kernel.PointCount(axes).ToString();
  };
  const auto& [rows, columns] = product.sides;
  return absl::StrCat("a product of [", size(rows.axes), "] by [", size(columns.axes), "] over [",
                      size(product.sum().axes), "], in tiles of ", rows.tile_length(), " x ",
                      columns.tile_length(), " in shared memory");
}

}  // namespace smelt::gpu
