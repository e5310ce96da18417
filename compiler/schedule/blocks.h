#ifndef SMELT_COMPILER_SCHEDULE_BLOCKS_H_
#define SMELT_COMPILER_SCHEDULE_BLOCKS_H_

#include "compiler/schedule/choices.h"

namespace smelt {

// Sets a stage's `blocks` and `total_strands`. A block is as many steps as its reducers stay
// accurate for.
void ChooseBlocks(Choices& choices, StageId id);

// A step that fills a small part of a vector takes less time than its loop does. This picks the
// axis whose blocks then run without one.
void ChooseUnrolledBlocks(Choices& choices, StageId id);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_BLOCKS_H_
