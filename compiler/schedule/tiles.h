#ifndef SMELT_COMPILER_SCHEDULE_TILES_H_
#define SMELT_COMPILER_SCHEDULE_TILES_H_

#include "compiler/schedule/choices.h"

namespace smelt {

// Sets each stage's `tile`: where its children would otherwise touch memory in many short runs.
void ChooseTiles(Choices& choices);

// The bytes that a tile is likely to read in each row of a child.
double RunOfTile(const Choices& choices, StageId child);

// Once the chunks are chosen: halves the root's tiles while the units are too few to share well.
void NarrowTilesForThreads(Choices& choices);

// Under a tile, cuts a block into as many rows as can be read side by side.
void ChooseSheaves(Choices& choices, StageId id);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_TILES_H_
