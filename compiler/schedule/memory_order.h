#ifndef SMELT_COMPILER_SCHEDULE_MEMORY_ORDER_H_
#define SMELT_COMPILER_SCHEDULE_MEMORY_ORDER_H_

#include <optional>

#include "compiler/schedule/order.h"

namespace smelt {

// For a kernel with other strides than its order was chosen for. It keeps the order, and the loops
// that this leaves free follow memory. Nothing if `buffer` would still be gathered.
std::optional<tree::Schedule> ScheduleInMemoryOrder(Kernel kernel, const Order& order,
                                                    const SizeGuess& guess, const Machine& machine,
                                                    int buffer);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_MEMORY_ORDER_H_
