#ifndef SMELT_COMPILER_GPU_LOWER_H_
#define SMELT_COMPILER_GPU_LOWER_H_

#include "compiler/gpu/schedule.h"
#include "compiler/lowering/frame.h"

namespace smelt::gpu {

// Turns a schedule into the code of one thread. `partials` is a position in Plan::buffers, for the
// chunks' results and for row buffers that shared memory cannot hold.
LoweredKernel Lower(const Schedule& schedule, const Target& target, int partials);

}  // namespace smelt::gpu

#endif  // SMELT_COMPILER_GPU_LOWER_H_
