#include "compiler/compile.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "compiler/arena.h"
#include "compiler/assemble.h"
#include "compiler/fusion/explain.h"
#include "compiler/fusion/fusion.h"
#include "compiler/jit/jit.h"
#include "compiler/passes/pipeline.h"
#include "ir/printer.h"
#include "ir/types/status.h"
#include "runtime/stopwatch.h"
#include "runtime/thread_count.h"

namespace smelt {
namespace {

absl::StatusOr<Target> TargetFor(const CompileOptions& options) {
  SMELT_ASSIGN_OR_RETURN(Target target,
                         options.device == Device::kCuda ? GpuTarget() : FindTarget(options.cpu));
  target.is_checked = options.checked;
  if (options.adjust_target) options.adjust_target(target);
  return target;
}

}  // namespace

absl::StatusOr<Plan> Compile(const Graph& graph, const CompileOptions& options,
                             Explanation* explanation) {
  std::vector<CompilePhase> phases;
  Stopwatch stopwatch;
  const auto end_phase = [&](absl::string_view name) {
    phases.push_back({name, std::exchange(stopwatch, {}).microseconds() / 1e3});
  };

  SMELT_ASSIGN_OR_RETURN(const Graph simplified, RunGraphPasses(graph, options.fixed_symbols));
  end_phase("passes");

  SMELT_ASSIGN_OR_RETURN(const Target target, TargetFor(options));
  const SizeGuess guess(simplified);
  FusedGraph fused = Fuse(simplified, guess, options.fusing, target);
  if (explanation != nullptr) *explanation = Explain(simplified, fused);
  end_phase("fusion");

  SMELT_ASSIGN_OR_RETURN(Assembly assembly, Assemble(simplified, std::move(fused), target, guess,
                                                     options.adjust_schedules));
  // After lowering, which adds the temporaries for partial results.
  PlanArena(assembly.plan);
  end_phase("loops");

  SMELT_ASSIGN_OR_RETURN(
      MachineCode code, GenerateCode(assembly.functions, target,
                                     options.threads > 0 ? options.threads : DefaultThreadCount()));
  assembly.plan.code = std::move(code.image);
  for (Call& call : assembly.plan.calls) {
    for (Variant& variant : call.variants) {
      for (Phase& phase : variant.phases) phase.entry = code.entries[phase.entry];
    }
  }
  end_phase("llvm");

  if (explanation != nullptr) explanation->phases = std::move(phases);
  return std::move(assembly.plan);
}

absl::StatusOr<Explanation> Explain(const Graph& graph, const CompileOptions& options) {
  SMELT_ASSIGN_OR_RETURN(const Graph simplified, RunGraphPasses(graph, options.fixed_symbols));
  SMELT_ASSIGN_OR_RETURN(const Target target, TargetFor(options));
  return Explain(simplified, Fuse(simplified, SizeGuess(simplified), options.fusing, target));
}

absl::StatusOr<std::string> CompileToText(const Graph& graph, const CompileOptions& options,
                                          CompileStage stage) {
  SMELT_ASSIGN_OR_RETURN(const Target target, TargetFor(options));
  SMELT_ASSIGN_OR_RETURN(const Graph simplified, RunGraphPasses(graph, options.fixed_symbols));
  if (stage == CompileStage::kGraph) return ToString(simplified);
  const SizeGuess guess(simplified);
  FusedGraph fused = Fuse(simplified, guess, options.fusing, target);
  if (stage == CompileStage::kKernels) return ToString(fused);
  if (stage == CompileStage::kDot) return ToDot(fused, SignatureOf(simplified));
  SMELT_ASSIGN_OR_RETURN(const Assembly assembly, Assemble(simplified, std::move(fused), target,
                                                           guess, options.adjust_schedules));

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
