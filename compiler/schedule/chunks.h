#ifndef SMELT_COMPILER_SCHEDULE_CHUNKS_H_
#define SMELT_COMPILER_SCHEDULE_CHUNKS_H_

#include <optional>

#include "compiler/schedule/choices.h"

namespace smelt {

// Chunks of a reduction that may be padded have a fixed length, so that padding only adds more. The
// others grow with the range, once there are enough of them.

// Cuts the range of the root's only child, if the rows may be too few to occupy the threads.
std::optional<AxisChunks> ChooseChunks(const Choices& choices);

// For a kernel with column reductions. They are the same on every CPU.
tree::Chunks ChooseChunksOfRows(const Choices& choices);

// The rows that a column reduction takes in its narrow state.
int64_t RowsInBlock(const Thresholds& thresholds);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_CHUNKS_H_
