#ifndef SMELT_COMPILER_SCHEDULE_BLOCKS_H_
#define SMELT_COMPILER_SCHEDULE_BLOCKS_H_

#include "compiler/schedule/choices.h"

namespace smelt {

// Sets a stage's `blocks` and `total_strands`. A block is as many steps as its reducers stay
// accurate for.
void ChooseBlocks(Choices& choices, StageId id);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_BLOCKS_H_
