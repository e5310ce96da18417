// Loads and stores that take all of a point's lanes at once: as a run, by picking from a span, or
// lane by lane. access.h may first cut the lanes into parts.

#ifndef SMELT_COMPILER_LOWERING_WHOLE_ACCESS_H_
#define SMELT_COMPILER_LOWERING_WHOLE_ACCESS_H_

#include <optional>

#include "compiler/lowering/access.h"

namespace smelt {

// A vector that comes through scratch waits for the stores of its lanes.
inline constexpr int kLeastCopiedLanes = 8;

// As LoadBits and StoreBits.
loops::Values LoadWhole(Frame& frame, const Point& point, const Location& location, DType dtype,
                        int parts, std::optional<loops::Value> guard);
void StoreWhole(Frame& frame, const Point& point, const Location& location,
                const loops::Values& parts);

}  // namespace smelt

#endif  // SMELT_COMPILER_LOWERING_WHOLE_ACCESS_H_
