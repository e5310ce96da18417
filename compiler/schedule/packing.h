#ifndef SMELT_COMPILER_SCHEDULE_PACKING_H_
#define SMELT_COMPILER_SCHEDULE_PACKING_H_

#include <vector>

#include "compiler/schedule/pattern_buffers.h"
#include "compiler/schedule/schedule.h"

namespace smelt {

// Whether the load reads a constant, in a pattern that is fixed at compile time.
bool CanPack(const Kernel& kernel, ExprId load, const PatternBuffers& buffers);

// Gives the strips' constant operands the order in which the root's lanes read them.
void PackConstants(Schedule& schedule, PatternBuffers& buffers);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_PACKING_H_
