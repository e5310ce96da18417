#ifndef SMELT_COMPILER_LOWERING_CACHE_HINTS_H_
#define SMELT_COMPILER_LOWERING_CACHE_HINTS_H_

#include "compiler/lowering/point.h"
#include "compiler/tree/tree.h"

namespace smelt {

// `origin` is where the present block starts on the stage's innermost axis.
void EmitPrefetch(Frame& frame, const Point& point, const tree::Prefetch& prefetch,
                  loops::Value origin);

void EmitPrefetch(Frame& frame, const Point& point, const tree::PrefetchShare& share);
void EmitPrefetch(Frame& frame, const Kernel& kernel, const Point& point,
                  const tree::PrefetchLookups& later);

}  // namespace smelt

#endif  // SMELT_COMPILER_LOWERING_CACHE_HINTS_H_
