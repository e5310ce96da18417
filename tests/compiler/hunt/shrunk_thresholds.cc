#include "tests/compiler/hunt/shrunk_thresholds.h"

#include <algorithm>

namespace smelt {

Thresholds ShrunkThresholds(Random& random) {
  Thresholds own;
  for (int64_t* size : {&own.small_kernel, &own.wide_side_elements, &own.narrow_side_elements,
                        &own.product_terms, &own.fused_rows, &own.sheet_bytes, &own.tile_bytes,
                        &own.least_tile_lanes, &own.cached_bytes, &own.chunk_elements,
                        &own.elements_per_partial_byte, &own.uncached_bytes, &own.joined_run})
    *size = std::max<int64_t>(*size >> random.Between(6, 20), 1);
  // Those that refuse something stay roomy more often.
  for (int64_t* size : {&own.row_elements, &own.tile_elements, &own.variant_row_length})
    *size >>= random.OneOf({0, 0, 8, 12});
  own.strip_length = random.OneOf({1, 16, 40});
  own.product_rows = tuning::kBandRows * random.OneOf({1, 2});
  own.product_columns = tuning::kWidestPanel;
  own.prefetched_runs = random.OneOf({1, 4, 24});
  own.rolling_width = random.OneOf<int64_t>({2, 2, own.rolling_width});
  own.counted_elements = random.OneOf({0, 16});
  own.block_steps = random.OneOf({1, 2, 3, 8, 64, 64});
  own.sheaf_rows = random.OneOf({1, 2, 3, 8});
  own.points_per_stored_part = 0;
  own.readings_per_store = 0;
  own.stored_tile_lanes = own.least_tile_lanes * own.sheaf_rows;
  own.shared_row_length = own.chunk_elements;
  return own;
}

}  // namespace smelt
