#include "compiler/compile.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "compiler/arena.h"
#include "compiler/assemble.h"
#include "compiler/fusion/fusion.h"
#include "compiler/jit/jit.h"
#include "compiler/passes/pipeline.h"
#include "ir/printer.h"
#include "ir/types/status.h"
#include "runtime/thread_count.h"

namespace smelt {

absl::StatusOr<Plan> Compile(const Graph& graph, const CompileOptions& options) {
  SMELT_ASSIGN_OR_RETURN(const Target target, FindTarget(options.cpu));
  SMELT_ASSIGN_OR_RETURN(const Graph simplified, RunGraphPasses(graph, options.fixed_symbols));
  const SizeGuess guess(simplified);
  SMELT_ASSIGN_OR_RETURN(Assembly assembly,
                         Assemble(simplified, Fuse(simplified, guess), target, guess));
  // After lowering, which adds the temporaries for partial results.
  PlanArena(assembly.plan);
  SMELT_ASSIGN_OR_RETURN(
      MachineCode code, GenerateCode(assembly.functions, target,
                                     options.threads > 0 ? options.threads : DefaultThreadCount()));

  assembly.plan.code = std::move(code.image);
  for (Call& call : assembly.plan.calls) {
    for (Variant& variant : call.variants) {
      for (Phase& phase : variant.phases) phase.entry = code.entries[phase.entry];
    }
  }
  return std::move(assembly.plan);
}

absl::StatusOr<std::string> CompileToText(const Graph& graph, const CompileOptions& options,
                                          CompileStage stage) {
  SMELT_ASSIGN_OR_RETURN(const Target target, FindTarget(options.cpu));
  SMELT_ASSIGN_OR_RETURN(const Graph simplified, RunGraphPasses(graph, options.fixed_symbols));
  if (stage == CompileStage::kGraph) return ToString(simplified);
  const SizeGuess guess(simplified);
  FusedGraph fused = Fuse(simplified, guess);
  if (stage == CompileStage::kKernels) return ToString(fused);
  if (stage == CompileStage::kDot) return ToDot(fused, SignatureOf(simplified));
  SMELT_ASSIGN_OR_RETURN(const Assembly assembly,
                         Assemble(simplified, std::move(fused), target, guess));

  std::string text;
  for (size_t position = 0; position < assembly.functions.size(); ++position) {
    const loops::Function& function = assembly.functions[position];
    const std::string name = absl::StrCat("function", position);
    if (stage == CompileStage::kLoops) {
      absl::StrAppend(&text, name, ":\n", ToString(function));
      continue;
    }
    const auto print = stage == CompileStage::kLlvm ? PrintLlvm : PrintAssembly;
    SMELT_ASSIGN_OR_RETURN(const std::string printed, print(function, name, target));
    text += printed;
  }
  return text;
}

}  // namespace smelt
