#ifndef SMELT_COMPILER_SCHEDULE_BLOCKS_H_
#define SMELT_COMPILER_SCHEDULE_BLOCKS_H_

#include "compiler/schedule/schedule.h"
#include "compiler/schedule/stage_work.h"

namespace smelt {

// Sets `tile` and `block` of each stage. A block is as many steps as its reducers stay accurate
// for. Under a tile it is also no more rows than can be read side by side.
void ChooseTilesAndBlocks(Schedule& schedule, const KernelWork& work, const SizeGuess& guess,
                          const Thresholds& thresholds);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_BLOCKS_H_
