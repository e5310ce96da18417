// The schedules for the kernels of compiler/kernel/tiny_kernels.h.

#ifndef SMELT_COMPILER_SCHEDULE_TINY_SIZES_H_
#define SMELT_COMPILER_SCHEDULE_TINY_SIZES_H_

#include <vector>

#include "compiler/schedule/order.h"

namespace smelt {

// Whether the variants have orders of their own. No other variant may then run for those sizes.
bool TinySizesHaveOwnOrder(const Kernel& kernel, const Dim& size);

// `order` is that of the kernel's other variants.
std::vector<tree::Schedule> ScheduleTinySizes(const Kernel& kernel, const Dim& size,
                                              const Order& order, const SizeGuess& guess,
                                              const Machine& machine, const Machine& common);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_TINY_SIZES_H_
