#ifndef SMELT_COMPILER_SCHEDULE_STREAMS_H_
#define SMELT_COMPILER_SCHEDULE_STREAMS_H_

#include "compiler/schedule/schedule.h"
#include "compiler/schedule/stage_work.h"

namespace smelt {

// A sweep fetches a little ahead of itself. Where several stages share a row, memory would stand
// idle after the first, so the busiest stage fetches the next row instead.
void AddPrefetches(Schedule& schedule, const KernelWork& work, const SizeGuess& guess);

// Lets large results go past the caches, which spares reading the lines that they replace.
void AddStreamingStores(Schedule& schedule, const Thresholds& thresholds);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_STREAMS_H_
