#ifndef SMELT_COMPILER_SCHEDULE_ROW_BUFFERS_H_
#define SMELT_COMPILER_SCHEDULE_ROW_BUFFERS_H_

#include "compiler/schedule/schedule.h"

namespace smelt {

// Where a later stage would recompute a costly value, such as softmax's exp, the earlier one leaves
// it in a row buffer instead. Only if the row is sure to be short.
void KeepCostlyValues(Schedule& schedule, const SizeGuess& guess);

// If the root has several lanes, gives each element of a row buffer a place for each.
void InterleaveRowBuffers(Schedule& schedule);

// Sends the accesses that would gather or scatter short rows through a Transposition.
void AddTranspositions(Schedule& schedule, const SizeGuess& guess);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_ROW_BUFFERS_H_
