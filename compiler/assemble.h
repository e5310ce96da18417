#ifndef SMELT_COMPILER_ASSEMBLE_H_
#define SMELT_COMPILER_ASSEMBLE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "compiler/fusion/fusion.h"
#include "compiler/loops/function.h"
#include "compiler/schedule_hook.h"
#include "compiler/target.h"
#include "runtime/plan.h"

namespace smelt {

// A plan that still lacks its machine code.
struct Assembly {
  // Each phase's entry is a position in `functions`.
  Plan plan;
  // No two are equal.
  std::vector<loops::Function> functions;
};

// Schedules each kernel and lowers it to loops.
absl::StatusOr<Assembly> Assemble(const Graph& graph, FusedGraph fused, const Target& target,
                                  const SizeGuess& guess, const ScheduleHook& hook);

}  // namespace smelt

#endif  // SMELT_COMPILER_ASSEMBLE_H_
