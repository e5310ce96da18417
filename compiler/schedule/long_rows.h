// A kernel of several stages, such as a softmax, gives each row to one thread. If a symbolic number
// of rows turns out small and the rows long, as in a batch of one, most threads would be idle. This
// variant runs one stage after another, each in chunks. A chunk is one block of the order, so no
// bit changes.

#ifndef SMELT_COMPILER_SCHEDULE_LONG_ROWS_H_
#define SMELT_COMPILER_SCHEDULE_LONG_ROWS_H_

#include <optional>

#include "compiler/schedule/order.h"

namespace smelt {

// Whether the kernel has that form, and its sizes can come to that. It must have no scan or sort:
// those go to compiler/lines, and get no tree.
bool MayHaveFewLongRows(const Kernel& kernel, const Thresholds& thresholds);

// Nothing if it may not, or if its lanes go across the rows.
std::optional<tree::Schedule> ScheduleFewLongRows(const Kernel& kernel, const Order& order,
                                                  const SizeGuess& guess, const Machine& machine);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_LONG_ROWS_H_
