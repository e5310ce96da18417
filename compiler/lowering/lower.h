#ifndef SMELT_COMPILER_LOWERING_LOWER_H_
#define SMELT_COMPILER_LOWERING_LOWER_H_

#include "compiler/lowering/frame.h"
#include "compiler/tree/tree.h"

namespace smelt {

// Turns a schedule into loops. `partials` is a position in Plan::buffers, for the chunks' results.
LoweredKernel Lower(const tree::Schedule& schedule, const Target& target, int partials);

}  // namespace smelt

#endif  // SMELT_COMPILER_LOWERING_LOWER_H_
