#ifndef SMELT_COMPILER_PRECOMPUTE_H_
#define SMELT_COMPILER_PRECOMPUTE_H_

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "runtime/plan.h"

namespace smelt {

// Replaces what depends only on constants by its value, in a simplified graph. Compiled code works
// it out, so it has the bits that a run would give it.
//
//   y = matmul(x, mul(w, rsqrt(v)))   =>   y = matmul(x, c)
//
// It leaves views, which cost nothing, and cheap work that would make a constant larger, such as
// widening f16 or int8 weights. `compile` must not call this again.
absl::StatusOr<Graph> Precompute(Graph graph,
                                 absl::FunctionRef<absl::StatusOr<Plan>(Graph)> compile);

}  // namespace smelt

#endif  // SMELT_COMPILER_PRECOMPUTE_H_
