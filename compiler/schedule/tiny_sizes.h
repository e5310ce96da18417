// A symbolic innermost size may turn out to be 1 to 4, as the channels of an image or the
// coordinates of a point do. A masked step for each such row would leave most lanes empty, so each
// of those sizes has a variant in which it is a number.
//
//   for i0 < n: for i1 < c: ...   =>   if c == 3: for i0 < n: for i1 < 3: ...

#ifndef SMELT_COMPILER_SCHEDULE_TINY_SIZES_H_
#define SMELT_COMPILER_SCHEDULE_TINY_SIZES_H_

#include <optional>
#include <vector>

#include "compiler/schedule/order.h"

namespace smelt {

// The kernel's innermost size, if it is a symbol that is worth such variants.
std::optional<Dim> SizeThatMayBeTiny(const Kernel& kernel, const SizeGuess& guess);

// Whether the variants have orders of their own. No other variant may then run for those sizes.
bool TinySizesHaveOwnOrder(const Kernel& kernel, const Dim& size);

// `order` is that of the kernel's other variants.
std::vector<tree::Schedule> ScheduleTinySizes(const Kernel& kernel, const Dim& size,
                                              const Order& order, const SizeGuess& guess,
                                              const Machine& machine, const Machine& common);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_TINY_SIZES_H_
