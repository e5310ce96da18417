#ifndef SMELT_COMPILER_PRECOMPUTE_H_
#define SMELT_COMPILER_PRECOMPUTE_H_

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "compiler/interrupter.h"
#include "ir/graph.h"
#include "ir/types/panels.h"
#include "runtime/plan.h"

namespace smelt {

// A computed constant that only reorders the elements of another.
struct Reordering {
  Tensor source;
  std::vector<Panels> steps;
  Tensor result;
};

struct Precomputed {
  Graph graph;
  std::vector<Reordering> reorderings;
};

// Replaces what depends only on constants by its value, in a simplified graph. Compiled code works
// it out, so it has the bits that a run would give it.
//
//   y = matmul(x, mul(w, rsqrt(v)))   =>   y = matmul(x, c)
//
// It leaves views, which cost nothing, and cheap work that would make a constant larger, such as
// widening f16 or int8 weights. `compile` must not call this again.
absl::StatusOr<Precomputed> Precompute(Graph graph,
                                       absl::FunctionRef<absl::StatusOr<Plan>(Graph)> compile,
                                       int threads, const Interrupter& interrupter);

}  // namespace smelt

#endif  // SMELT_COMPILER_PRECOMPUTE_H_
