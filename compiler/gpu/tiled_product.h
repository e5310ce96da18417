// A product of matrices on a GPU. A thread block has a tile of the result, and each thread a patch
// of that in registers. Both sides pass through shared memory, a few terms at a time, so that each
// of their elements is computed once for the tile.

#ifndef SMELT_COMPILER_GPU_TILED_PRODUCT_H_
#define SMELT_COMPILER_GPU_TILED_PRODUCT_H_

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "compiler/gpu/machine.h"
#include "compiler/kernel/kernel.h"
#include "compiler/kernel/size_guess.h"
#include "compiler/lowering/frame.h"

namespace smelt::gpu {

struct TiledProduct {
  struct Side {
    int tile_length() const { return patch_length * kThreadsOnSide; }

    ExprId value = 0;
    // Those of the root that it alone varies along. They are swept as one.
    std::vector<AxisId> axes;
    int patch_length = 1;
    // Whether its terms lie closer together in memory than its points along `axes`.
    bool lies_along_terms = false;
  };

  const Stage& sum() const { return kernel.stages.back(); }
  Dim TileCount(const Side& side) const {
    return CeilDiv(kernel.PointCount(side.axes), side.tile_length());
  }

  Kernel kernel;
  // That of the rows, then that of the columns.
  std::array<Side, 2> sides;
  // The root's other axes.
  std::vector<AxisId> batch;
};

// Nothing unless the kernel is one product that fills tiles, and elementwise work on its results.
std::optional<TiledProduct> AsTiledProduct(Kernel kernel, const SizeGuess& guess,
                                           const Thresholds& thresholds);

LoweredKernel Lower(const TiledProduct& product, const Target& target, int partials);

// Such as "a product of [n] by [768] over [64], in tiles of 64 x 64 in shared memory".
std::string ToString(const TiledProduct& product);

}  // namespace smelt::gpu

#endif  // SMELT_COMPILER_GPU_TILED_PRODUCT_H_
