// Where no schedule can follow both a kernel's order and strided inputs' memory, a variant first
// copies them, and then runs the usual code on the copies.

#ifndef SMELT_COMPILER_COPIED_INPUTS_H_
#define SMELT_COMPILER_COPIED_INPUTS_H_

#include "absl/types/span.h"
#include "compiler/schedule/stride_cases.h"
#include "runtime/plan.h"

namespace smelt {

// The kernel that copies one of the case's inputs into `buffer`, in row-major order.
Kernel CopyKernel(const StrideCase& own, const StridedInput& strided, int buffer);

// A phase that runs that kernel, and its buffer.
struct InputCopy {
  Phase phase;
  int buffer;
};

// `usual`, after a copy of each of the case's inputs, and with those in their places.
Variant AfterCopies(Variant usual, const StrideCase& own, absl::Span<const InputCopy> copies);

}  // namespace smelt

#endif  // SMELT_COMPILER_COPIED_INPUTS_H_
