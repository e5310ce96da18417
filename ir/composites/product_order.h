#ifndef SMELT_IR_COMPOSITES_PRODUCT_ORDER_H_
#define SMELT_IR_COMPOSITES_PRODUCT_ORDER_H_

#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include "ir/shapes/equation.h"

namespace smelt {

// The positions, ascending, of the two factors of an einsum to multiply first. With up to six
// factors, the whole then takes the fewest multiplications. Among more, it is the cheapest pair
// that shares a subscript, if any does.
std::pair<size_t, size_t> PairToMultiplyFirst(const std::vector<Subscripts>& factors,
                                              const Subscripts& result,
                                              const std::map<int, double>& sizes);

}  // namespace smelt

#endif  // SMELT_IR_COMPOSITES_PRODUCT_ORDER_H_
