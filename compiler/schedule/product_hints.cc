#include "compiler/schedule/product_hints.h"

#include <vector>

namespace smelt {

void AddProductPrefetches(const ProductChoice& choice, const SizeGuess& guess,
                          const Thresholds& thresholds, tree::Schedule& schedule) {
  const Kernel& kernel = schedule.kernel;
  const Product& product = choice.product;
  const ProductSizes sizes = product.Sizes(kernel, guess);
  const auto add = [&](const Site& site, DType dtype, tree::Ahead ahead) {
    const Dim bytes = kernel.PointCount(site.position) * ByteSize(dtype);
    if (!site.in_row_buffer && site.position.loaded.empty() &&
        bytes.constant().value_or(INT64_MAX) > thresholds.uncached_bytes)
      PrefetchInPatches(schedule, product, site, dtype, ahead, guess);
  };
  // `points` of its kept axis are fetched at once, unless it goes by blocks.
  const auto add_side = [&](ExprId side, AxisId kept, bool is_packed, double points,
                            tree::Ahead next) {
    const bool goes_by_blocks = !is_packed && choice.cuts.goes_across &&
                                sizes.terms > static_cast<double>(choice.cuts.block);
    const bool fits_cache = choice.cuts.is_one_bundle &&
                            points * sizes.terms * choice.bytes <= tuning::kMostPrefetchedBytes;
    if (!goes_by_blocks && !fits_cache) return;
    const std::vector<bool> needed = NeededFor(kernel.exprs, {side});
    for (ExprId id = 0; id <= side; ++id) {
      const Expr& load = kernel.exprs[id];
      if (needed[id] && load.is_plain_load() && load.position.Uses(kept) &&
          load.position.Uses(product.terms))
        add(SiteOf(load), load.dtype, goes_by_blocks ? tree::Ahead::kNextBlock : next);
    }
  };
  const auto tile = static_cast<double>(choice.most_columns);
  if (sizes.columns <= tile)
    add_side(product.left(kernel), product.rows, choice.packs_left, tuning::kBandRows,
             tree::Ahead::kNextBand);
  if (sizes.rows <= tile && (choice.packs_right || choice.right.is_compact))
    add_side(product.right(kernel), product.columns, choice.packs_right, tile,
             tree::Ahead::kNextColumns);
  if (!choice.cuts.is_one_bundle) return;
  for (const Store& store : kernel.stages[StagesAround(kernel, product.sum).front()].stores)
    add(store.site, kernel.exprs[store.value].dtype, tree::Ahead::kThisBand);
}

}  // namespace smelt
