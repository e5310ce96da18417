#ifndef SMELT_COMPILER_SCHEDULE_TRANSFORM_H_
#define SMELT_COMPILER_SCHEDULE_TRANSFORM_H_

#include "compiler/schedule/choices.h"
#include "compiler/tree/tree.h"

namespace smelt {

// Applies the chosen transformations to the kernel's plain loops.
tree::Schedule Transform(const Choices& choices);

// Only their lanes, blocks and chunks, and then StoreBlocks.
tree::Schedule TransformWithStoredBlocks(const Choices& choices, const tree::StoredBlocks& stored);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_TRANSFORM_H_
