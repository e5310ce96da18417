#ifndef SMELT_COMPILER_LOWERING_CACHE_HINTS_H_
#define SMELT_COMPILER_LOWERING_CACHE_HINTS_H_

#include <optional>

#include "compiler/lowering/point.h"
#include "compiler/tree/tree.h"

namespace smelt {

// `origin` is where the present block starts on the stage's innermost axis.
void EmitPrefetch(Frame& frame, const Point& point, const tree::Prefetch& prefetch,
                  loops::Value origin);

void EmitPrefetch(Frame& frame, const Point& point, const tree::PrefetchShare& share);

// Whether a store at this point goes past the caches. Nothing if it never can.
std::optional<loops::Value> IsUncached(Frame& frame, const Point& point, const tree::Uncached& when,
                                       const Site& site, int element_bytes);

}  // namespace smelt

#endif  // SMELT_COMPILER_LOWERING_CACHE_HINTS_H_
