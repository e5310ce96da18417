#ifndef SMELT_COMPILER_THRESHOLDS_H_
#define SMELT_COMPILER_THRESHOLDS_H_

#include <cstdint>

namespace smelt {

// The sizes from which a CPU's kernels are fused or scheduled in another way. Any positive values
// give right code. Tests shrink them, so that small graphs get the schedules of large ones.
struct Thresholds {
  // Fusion.
  // So few elements that one thread and its cache take them in any order.
  int64_t small_kernel = 1 << 16;
  // The elements that stay in cache from one stage of a row to the next.
  int64_t row_elements = 1 << 20;
  int64_t tile_elements = 1 << 18;

  // The least elements in a side of a large product. A side too narrow to fill a vector makes a
  // poor tile, so it must be larger. Set by small_request.
  int64_t wide_side_elements = 512;
  int64_t narrow_side_elements = 4096;

  // Strips.
  int64_t strip_length = 128;
  // A product's strip is read again for each panel of the other side, so it must stay in the
  // second-level cache.
  int64_t product_strip_bytes = 384 << 10;

  // Tiles.
  // Of a tile's totals. Long runs matter more than keeping those in the first-level cache.
  int64_t tile_bytes = 64 << 10;
  int64_t least_tile_lanes = 256;
  // The hardware prefetcher follows about this many streams.
  int64_t prefetched_streams = 24;
  // An operand that outer loops read again is best left to the cache, if it is no larger than this.
  int64_t cached_bytes = 1 << 20;

  // Chunks.
  // A few microseconds.
  int64_t chunk_elements = 1 << 15;
  // The elements that a chunk reads for each byte of its partial results, which keeps those near 1%
  // of the input.
  int64_t elements_per_partial_byte = 32;

  // The most steps in a block. Each reducer has a bound of its own too.
  int64_t block_steps = INT32_MAX;
  // The longest symbolic row that has a variant of its own, with values kept in scratch.
  int64_t variant_row_length = 1 << 15;
  // From this size on, a result is unlikely to stay in the last-level cache until it is read.
  int64_t streamed_bytes = 8 << 20;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_THRESHOLDS_H_
