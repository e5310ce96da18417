#ifndef SMELT_COMPILER_SCHEDULE_BLOCKS_H_
#define SMELT_COMPILER_SCHEDULE_BLOCKS_H_

#include "compiler/schedule/choices.h"

namespace smelt {

// Sets each stage's `tile`: where its children would otherwise touch memory in many short runs.
void ChooseTiles(Choices& choices);

// Once the chunks are chosen: halves the root's tiles while the units are too few to share well.
void NarrowTilesForThreads(Choices& choices);

// Sets a stage's `blocks` and `total_strands`. A block is as many steps as its reducers stay
// accurate for. Under a tile it is also no more rows than can be read side by side.
void ChooseBlocks(Choices& choices, StageId id);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_BLOCKS_H_
