#ifndef SMELT_COMPILER_SCHEDULE_PRODUCT_HINTS_H_
#define SMELT_COMPILER_SCHEDULE_PRODUCT_HINTS_H_

#include "compiler/schedule/product_choice.h"

namespace smelt {

// Has a product prefetch the large operands for whose elements it has few multiply-adds. With more,
// the hardware keeps up. It comes before the sides are packed.
void AddProductPrefetches(const ProductChoice& choice, const SizeGuess& guess,
                          const Thresholds& thresholds, tree::Schedule& schedule);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_PRODUCT_HINTS_H_
