#ifndef SMELT_COMPILER_ASSEMBLE_H_
#define SMELT_COMPILER_ASSEMBLE_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/fusion/fusion.h"
#include "compiler/kernel/views.h"
#include "compiler/loops/function.h"
#include "compiler/packer.h"
#include "compiler/schedule_hook.h"
#include "compiler/target.h"
#include "compiler/tree/tree.h"
#include "runtime/plan.h"

namespace smelt {

// A plan that still lacks its machine code and its packed constants.
struct Assembly {
  // Each phase's entry is a position in `functions`.
  Plan plan;
  std::vector<PackingJob> packings;
  // No two are equal.
  std::vector<loops::Function> functions;
  // For a CPU, the variants of each pattern, by the first call that has it.
  std::map<size_t, std::vector<tree::Schedule>> trees;
};

// Schedules each kernel and lowers it to loops. Those that read one of `views` get variants for it.
absl::StatusOr<Assembly> Assemble(const Graph& graph, FusedGraph fused,
                                  absl::Span<const DenseInput> views, const Target& target,
                                  const SizeGuess& guess, const ScheduleHook& hook,
                                  const Interrupter& interrupter);

// Each pattern's trees. A later kernel with the same pattern, or a GPU's, gets one line.
std::string SchedulesToText(const Assembly& assembly);

}  // namespace smelt

#endif  // SMELT_COMPILER_ASSEMBLE_H_
