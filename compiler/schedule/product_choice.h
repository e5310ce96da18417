#ifndef SMELT_COMPILER_SCHEDULE_PRODUCT_CHOICE_H_
#define SMELT_COMPILER_SCHEDULE_PRODUCT_CHOICE_H_

#include "compiler/schedule/product_sides.h"
#include "compiler/tree/products.h"

namespace smelt {

// What was found to pay for one product in one variant: the transformations' arguments.
struct ProductChoice {
  Product product;
  // Of an element of either side.
  int bytes;
  // Of a tile.
  int64_t most_rows;
  int64_t most_columns;
  // In a band, at the likely number of rows.
  int64_t patches;
  tree::ProductCuts cuts;
  Side left;
  Side right;
  bool packs_left;
  bool packs_right;
  bool skips_zeros;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_PRODUCT_CHOICE_H_
