// Where no schedule can follow both a kernel's order and a strided input's memory, a variant first
// copies the input, and then runs the usual code on the copy.

#ifndef SMELT_COMPILER_COPIED_INPUTS_H_
#define SMELT_COMPILER_COPIED_INPUTS_H_

#include "compiler/schedule/stride_cases.h"
#include "runtime/plan.h"

namespace smelt {

// The kernel that copies the input into `buffer`, in row-major order.
Kernel CopyKernel(const StrideCase& own, int buffer);

// `usual`, after the phase `copy` has run that kernel, and with the copy in the input's place.
Variant AfterCopy(Variant usual, const Phase& copy, const StrideCase& own, int buffer);

}  // namespace smelt

#endif  // SMELT_COMPILER_COPIED_INPUTS_H_
