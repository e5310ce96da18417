#ifndef SMELT_COMPILER_SCHEDULE_STORED_BLOCKS_H_
#define SMELT_COMPILER_SCHEDULE_STORED_BLOCKS_H_

#include <optional>

#include "compiler/schedule/order.h"

namespace smelt {

// For a lone sweep whose order expects another axis to be contiguous in `buffer` than the one that
// is. Lanes go along that one, and each has a block of its own. It applies where the blocks' states
// are few enough to be cheaper than a copy. `choices` must be new.
std::optional<tree::Schedule> ScheduleStoredBlocks(Choices choices, const Order& order, int buffer);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_STORED_BLOCKS_H_
