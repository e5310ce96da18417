#ifndef SMELT_COMPILER_SCHEDULE_SWATHS_H_
#define SMELT_COMPILER_SCHEDULE_SWATHS_H_

#include <optional>

#include "compiler/schedule/order.h"

namespace smelt {

// For a lone reduction whose input `buffer` is contiguous along a reduced axis that its order gives
// no lanes. They stay across the rows or along the last axis, and swaths are transposed for them.
// Nothing if the kernel is of another kind.
std::optional<tree::Schedule> ScheduleSwaths(Kernel kernel, const Order& order,
                                             const SizeGuess& guess, const Machine& machine,
                                             int buffer);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_SWATHS_H_
