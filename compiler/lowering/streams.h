#ifndef SMELT_COMPILER_LOWERING_STREAMS_H_
#define SMELT_COMPILER_LOWERING_STREAMS_H_

#include <optional>

#include "compiler/lowering/point.h"
#include "compiler/schedule/schedule.h"

namespace smelt {

// `origin` is where the present block starts on the stage's stepping axis.
void EmitPrefetch(Frame& frame, const Point& point, const Prefetch& prefetch, loops::Value origin);

// Whether a store at this point goes past the caches: the same for every point of its loop. Nothing
// if it never can.
std::optional<loops::Value> Streams(Frame& frame, const Point& point, const Streaming& streaming,
                                    const Site& site, int element_bytes);

}  // namespace smelt

#endif  // SMELT_COMPILER_LOWERING_STREAMS_H_
