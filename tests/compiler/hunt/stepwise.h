#ifndef SMELT_TESTS_COMPILER_HUNT_STEPWISE_H_
#define SMELT_TESTS_COMPILER_HUNT_STEPWISE_H_

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "runtime/program.h"
#include "tests/compiler/hunt/guarded_bytes.h"

namespace smelt {

// Runs a CPU's program without a context, so that each constant, each temporary and each step's
// scratch can lie between guard pages of its own. A step's units run in pieces, the last first. The
// tensors must lie as declared.
absl::Status RunStepwise(const Program& program, absl::Span<const TensorView> inputs,
                         absl::Span<const TensorView> outputs, Edge edge);

}  // namespace smelt

#endif  // SMELT_TESTS_COMPILER_HUNT_STEPWISE_H_
