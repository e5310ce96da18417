#include "compiler/schedule/product_strips.h"

#include <algorithm>
#include <numeric>

#include "compiler/tree/transformations.h"

namespace smelt {
namespace {

struct StripAxis {
  AxisId axis;
  Dim extent;
  // Of a strip. It is a multiple of the granule.
  int64_t most;
  // Finer cuts are for the threads' sake. The axis is halved from this length on.
  int64_t least;
  int64_t granule;
  // The units that those aim at.
  int64_t wanted = tuning::kWantedTiles;
};

// A run works the length out whenever its sizes change, so each stands in it only a few times.
void Cut(const StripAxis& own, const Dim& others, tree::Schedule& schedule) {
  const Dim wanted = ((own.wanted - 1) / Max(1, others)) + 1;
  // An even number is shared better.
  const Dim affordable = (own.extent + own.least) / (2 * own.least) * 2;
  const Dim count = Max(Max(1, CeilDiv(own.extent, own.most)), Min(wanted, affordable));
  Dim length = (Max(0, (own.extent - 1) / (count * own.granule)) + 1) * own.granule;
  if (!CeilDiv(own.extent, length).valid()) length = own.most;
  if (!(length - own.extent).IsNonNegative()) CutIntoInnerStrips(schedule, own.axis, length);
}

StripAxis RowsOf(const ProductKernel& form, const std::vector<ProductChoice>& chosen,
                 const SizeGuess& guess) {
  StripAxis rows{form.rows(), form.kernel.extents[form.rows()], chosen.front().most_rows,
                 2 * tuning::kBandRows, 1};
  for (const ProductChoice& choice : chosen) {
    rows.granule = std::lcm(rows.granule, choice.cuts.patch_rows);
    if (choice.packs_left && choice.left.goes_along_terms != 1)
      rows.granule = std::lcm(rows.granule, tree::kWidestSquare);
  }
  double row_bytes = 1;
  for (const RowBuffer& buffer : form.kernel.row_buffers) {
    const Dim length = buffer.length / rows.extent;
    row_bytes += guess(length) * ByteSize(buffer.dtype);
    // It may be far longer than the guess.
    if (!length.is_constant()) rows.most = std::min(rows.most, tuning::kMostBufferedRows / 2);
  }
  const auto bands =
      static_cast<int64_t>(tuning::kStripBufferBytes / (row_bytes * tuning::kBandRows));
  // Each strip copies the right side anew, which from far memory takes more than one band to repay.
  const ProductSizes sizes = chosen.front().product.Sizes(form.kernel, guess);
  const int64_t fewest = std::min(sizes.columns, sizes.terms) > tuning::kMostFusedSide ? 2 : 1;
  rows.most = std::min(std::max(bands, fewest) * tuning::kBandRows, rows.most);
  return rows;
}

// A cut along one axis makes each strip copy the other side again, if that is packed.
void CutBothAxes(StripAxis rows, const ProductChoice& only, const Dim& others,
                 const Thresholds& thresholds, tree::Schedule& schedule) {
  const std::vector<Dim> extents = schedule.kernel.extents;
  StripAxis columns{only.product.columns, extents[only.product.columns], only.most_columns,
                    2 * int64_t{tuning::kWidestPanel},
                    std::max(only.cuts.panel, tree::kWidestSquare)};
  const int64_t depth =
      std::clamp<int64_t>(extents[only.product.terms].constant().value_or(INT64_MAX), 1,
                          only.cuts.bundle) *
      only.bytes;
  if (!only.packs_left && (only.packs_right || only.right.has_constants)) {
    const int64_t panels = thresholds.sheet_bytes / depth / tuning::kWidestPanel;
    columns.most =
        std::clamp<int64_t>(panels * tuning::kWidestPanel, tuning::kWidestPanel, columns.most);
  }
  // Packed weights that stay in cache need no copy for a tile, so nothing calls for tall ones.
  const Kernel& kernel = schedule.kernel;
  const Dim weights = kernel.PointCount(kernel.stages[only.product.sum].axes) * columns.extent;
  if (only.right.has_constants && !only.packs_right &&
      weights.constant().value_or(INT64_MAX) <= tuning::kCachedWeightBytes / only.bytes)
    rows.most = std::min(rows.most, tuning::kRowsOnCachedWeights);
  const bool rows_are_cheap = only.packs_left && !only.packs_right;
  if (only.packs_left || only.packs_right)
    (rows_are_cheap ? columns : rows).least = tuning::kLeastCostlySide;
  if (only.packs_left && only.packs_right) {
    columns.least = tuning::kLeastCostlySide / 4;
    rows.wanted = columns.wanted = tuning::kFewestUnits;
  }
  // A side that is read in place and stays in cache costs nothing to read again.
  const auto stays_in_cache = [&](const StripAxis& side) {
    return side.extent.constant().value_or(INT64_MAX) <= thresholds.sheet_bytes / 2 / depth;
  };
  if (!only.packs_left && stays_in_cache(rows)) columns.least = columns.granule;
  if (!only.packs_right && stays_in_cache(columns)) rows.least = 2 * rows.granule;

  // The cheap axis is cut as finely as it takes, and the other only if that is not enough.
  Cut(columns, others * CeilDiv(rows.extent, rows_are_cheap ? rows.least : rows.most), schedule);
  Cut(rows,
      others * CeilDiv(columns.extent,
                       rows_are_cheap ? columns.most : std::min(columns.least, columns.most)),
      schedule);
}

}  // namespace

void CutProductsIntoStrips(const ProductKernel& form, const std::vector<ProductChoice>& chosen,
                           const Dim& others, const SizeGuess& guess, const Thresholds& thresholds,
                           tree::Schedule& schedule) {
  const StripAxis rows = RowsOf(form, chosen, guess);
  if (!form.IsAlone() || form.Reduces(form.products.front())) return Cut(rows, others, schedule);
  CutBothAxes(rows, chosen.front(), others, thresholds, schedule);
}

}  // namespace smelt
