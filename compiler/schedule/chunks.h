#ifndef SMELT_COMPILER_SCHEDULE_CHUNKS_H_
#define SMELT_COMPILER_SCHEDULE_CHUNKS_H_

#include <optional>

#include "compiler/schedule/choices.h"

namespace smelt {

// Chunks of a reduction that may be padded have a fixed length, so that padding only adds more. The
// others grow with the range, once there are enough of them.

// Cuts the range of the root's only child, if the rows may be too few to occupy the threads.
std::optional<AxisChunks> ChooseChunks(const Choices& choices);

// The last axis of the root whose loop is better outside that over the chunks, because one chunk
// then continues the other in memory.
std::optional<AxisId> AxisAroundChunks(const Choices& choices);

// For a kernel with column reductions. They are the same on every CPU.
tree::Chunks ChooseChunksOfRows(const Choices& choices);

// Of a column reduction or a product, whose blocks no cost model chooses.
int64_t StepsInBlock(const Thresholds& thresholds);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_CHUNKS_H_
