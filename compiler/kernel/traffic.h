#ifndef SMELT_COMPILER_KERNEL_TRAFFIC_H_
#define SMELT_COMPILER_KERNEL_TRAFFIC_H_

#include "absl/types/span.h"
#include "compiler/kernel/kernel.h"
#include "runtime/plan.h"

namespace smelt {

// The least that a kernel must move: each element counts once, however often it is used. Of a
// tensor that is sliced or gathered from, only as many count as are loaded.
Dim BytesRead(const Kernel& kernel, absl::Span<const Buffer> buffers);
Dim BytesWritten(const Kernel& kernel, absl::Span<const Buffer> buffers);

}  // namespace smelt

#endif  // SMELT_COMPILER_KERNEL_TRAFFIC_H_
