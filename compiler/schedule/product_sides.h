// What a product costs: how its sides are read, and how its sums fill the registers.

#ifndef SMELT_COMPILER_SCHEDULE_PRODUCT_SIDES_H_
#define SMELT_COMPILER_SCHEDULE_PRODUCT_SIDES_H_

#include "compiler/kernel/products.h"
#include "compiler/tree/products.h"

namespace smelt {

// How one side of a product lies in memory, and so how it is best read.
struct Side {
  ExprId value;
  // Whether it is one load and no work.
  bool is_plain;
  // As in tree::Reading.
  Dim goes_along_terms;
  // Whether a step along its kept axis needs no gather, once constants are packed.
  bool is_in_line;
  // For the right side: whether it loads constants that can be packed.
  bool has_constants = false;
  // Whether its terms lie so close that a block of them stays in cache as it is.
  bool is_compact;
  // Whether each element is likely to lie in a cache line of its own.
  bool is_scattered = false;
};

Side LeftSide(const Kernel& kernel, const Product& product, const SizeGuess& guess);
Side RightSide(const Kernel& kernel, const Product& product, const SizeGuess& guess,
               const PatternBuffers& buffers);

// Whether a side is worth a copy, given how many panels or rows read it.
bool PacksLeft(const Side& left, double panels);
bool PacksRight(const Side& right, double rows, int patch_rows);

struct Patch {
  int rows;
  int panel;
  // For one term of the whole product.
  double cycles;
};

// The fastest that fits the registers. With `panel`, it has that width.
Patch ChoosePatch(const Kernel& kernel, const Product& product, const ProductSizes& sizes,
                  const Machine& machine, std::optional<int> panel = std::nullopt);

// Of a product's sums and sides, in one vector.
int VectorLanes(const Kernel& kernel, const Product& product, const Machine& machine);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_PRODUCT_SIDES_H_
