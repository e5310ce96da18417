// Symbolic products may all turn out small, as in the nearest of a few centroids in a few
// dimensions. The work on each row of results then outweighs the products, and folding a vector for
// each row would take most of the time. So each lane takes a row, as it would with fixed sizes.

#ifndef SMELT_COMPILER_SCHEDULE_SMALL_PRODUCTS_H_
#define SMELT_COMPILER_SCHEDULE_SMALL_PRODUCTS_H_

#include <optional>

#include "compiler/schedule/order.h"
#include "compiler/schedule/product_form.h"
#include "compiler/tree/tree.h"

namespace smelt {

// It gives the bits of `order`, which is that of `forms.usual`, where a `block` of terms holds all.
std::optional<tree::Schedule> ScheduleSmallProducts(const ProductForms& forms, const Order& order,
                                                    int64_t block, const SizeGuess& guess,
                                                    const Machine& machine);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_SMALL_PRODUCTS_H_
