#ifndef SMELT_COMPILER_SCHEDULE_LOOKUP_HINTS_H_
#define SMELT_COMPILER_SCHEDULE_LOOKUP_HINTS_H_

#include "compiler/schedule/choices.h"

namespace smelt {

// If the load picks within a short row as `axis` goes on: a position that sweeps that row evenly,
// which is the same to the caches. Otherwise its own position.
Affine AsSweep(const Kernel& kernel, const Expr& load, AxisId axis, const SizeGuess& guess);

// Prefetches for loads by index from a large table, whose addresses no hardware can foresee.
void AddLookupHints(const Choices& choices, tree::Schedule& schedule);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_LOOKUP_HINTS_H_
