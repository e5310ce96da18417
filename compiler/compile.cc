#include "compiler/compile.h"

#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "compiler/arena.h"
#include "compiler/assemble.h"
#include "compiler/fusion/explain.h"
#include "compiler/fusion/fusion.h"
#include "compiler/jit/jit.h"
#include "compiler/passes/channels_last.h"
#include "compiler/passes/pipeline.h"
#include "compiler/passes/unmerge_rows.h"
#include "compiler/passes/zero_points.h"
#include "compiler/precompute.h"
#include "ir/printer.h"
#include "ir/types/status.h"
#include "runtime/stopwatch.h"
#include "runtime/threads/thread_count.h"

namespace smelt {
namespace {

absl::StatusOr<Target> TargetFor(const CompileOptions& options) {
  SMELT_ASSIGN_OR_RETURN(Target target,
                         options.device == Device::kCuda ? GpuTarget() : FindTarget(options.cpu));
  target.is_checked = options.checked;
  if (options.adjust_target) options.adjust_target(target);
  return target;
}

// How far a compilation goes.
enum class Level : uint8_t { kGraph, kKernels, kLoops, kMachineCode };

// What it has made, as far as it went.
struct Compilation {
  Target target;
  Graph simplified;
  // Assembling takes it over.
  FusedGraph fused;
  Assembly assembly;
};

absl::Status AddMachineCode(Assembly& assembly, Target target, int threads) {
  target.features = assembly.plan.cpu_features;
  SMELT_ASSIGN_OR_RETURN(
      MachineCode code,
      GenerateCode(assembly.functions, target, threads > 0 ? threads : DefaultThreadCount()));
  assembly.plan.code = std::move(code.image);
  for (Call& call : assembly.plan.calls) {
    for (Variant& variant : call.variants) {
      for (Phase& phase : variant.phases) {
        if (!phase.is_routine()) phase.entry = code.entries[phase.entry];
      }
    }
  }
  return absl::OkStatus();
}

// Ends a phase of the compilation, and starts the next.
using EndPhase = absl::FunctionRef<void(absl::string_view name)>;

// The pipeline from the simplified graph on.
absl::Status Continue(Level level, const CompileOptions& options, EndPhase end_phase,
                      Compilation& made, Explanation* explanation) {
  const SizeGuess guess(made.simplified);
  made.fused = Fuse(made.simplified, guess, options.fusing, made.target);
  if (explanation != nullptr) *explanation = Explain(made.simplified, made.fused);
  end_phase("fusion");
  if (level == Level::kKernels) return absl::OkStatus();

  SMELT_ASSIGN_OR_RETURN(made.assembly, Assemble(made.simplified, std::move(made.fused),
                                                 made.target, guess, options.adjust_schedules));
  // After lowering, which adds the temporaries for partial results.
  PlanArena(made.assembly.plan, guess);
  end_phase("loops");
  if (level == Level::kLoops) return absl::OkStatus();

  SMELT_RETURN_IF_ERROR(AddMachineCode(made.assembly, made.target, options.threads));
  end_phase("llvm");
  return absl::OkStatus();
}

absl::StatusOr<Plan> FinishPlan(Compilation made, int threads, PackedGraph& graph) {
  Plan plan = std::move(made.assembly.plan);
  std::vector<PackingJob> jobs = std::move(made.assembly.packings);
  // It holds the constants too.
  made = {};
  SMELT_RETURN_IF_ERROR(
      PackConstants(std::move(jobs), threads > 0 ? threads : DefaultThreadCount(), plan, graph));
  return plan;
}

// For the oldest CPU that gives the target's bits, which this machine can most likely run.
absl::StatusOr<Plan> CompileConstants(Graph simplified, const Target& target, int threads) {
  Compilation made{.simplified = std::move(simplified)};
  SMELT_ASSIGN_OR_RETURN(made.target, FindTarget(target.has_fma ? "x86-64-v3" : "x86-64-v2"));
  SMELT_RETURN_IF_ERROR(
      Continue(Level::kMachineCode, {.threads = threads}, [](absl::string_view) {}, made, nullptr));
  PackedGraph none;
  return FinishPlan(std::move(made), threads, none);
}

// The pipeline.
absl::StatusOr<Compilation> CompileTo(Level level, const Graph& graph,
                                      const CompileOptions& options,
                                      Explanation* explanation = nullptr) {
  std::vector<CompilePhase> phases;
  Stopwatch stopwatch;
  const auto end_phase = [&](absl::string_view name) {
    phases.push_back({name, std::exchange(stopwatch, {}).microseconds() / 1e3});
  };
  Compilation made;
  made.simplified = graph;
  for (const auto rewrite_products : {WithChannelsLast, MoveZeroPoints, UnmergeRows}) {
    SMELT_ASSIGN_OR_RETURN(made.simplified, rewrite_products(made.simplified));
  }
  SMELT_ASSIGN_OR_RETURN(made.simplified, RunGraphPasses(made.simplified, options.fixed_symbols));
  SMELT_ASSIGN_OR_RETURN(made.target, TargetFor(options));
  SMELT_ASSIGN_OR_RETURN(
      made.simplified, Precompute(std::move(made.simplified), [&](Graph constants) {
        return CompileConstants(std::move(constants), made.target, options.threads);
      }));
  if (options.device == Device::kCpu) {
    SMELT_RETURN_IF_ERROR(
        FixStrides(options.fixed_strides, options.fixed_symbols, made.simplified));
  }
  end_phase("passes");
  if (level == Level::kGraph) return made;

  SMELT_RETURN_IF_ERROR(Continue(level, options, end_phase, made, explanation));
  if (explanation != nullptr && level == Level::kMachineCode)
    explanation->phases = std::move(phases);
  return made;
}

absl::StatusOr<std::string> FunctionsToText(const Compilation& made, CompileStage stage) {
  std::string text;
  for (size_t position = 0; position < made.assembly.functions.size(); ++position) {
    const loops::Function& function = made.assembly.functions[position];
    const std::string name = absl::StrCat("function", position);
    if (stage == CompileStage::kLoops) {
      absl::StrAppend(&text, name, ":\n", ToString(function));
      continue;
    }
    const auto print = stage == CompileStage::kLlvm ? PrintLlvm : PrintAssembly;
    SMELT_ASSIGN_OR_RETURN(const std::string printed, print(function, name, made.target));
    text += printed;
  }
  return text;
}

}  // namespace

absl::StatusOr<PlanWithGraph> CompileAndKeep(Graph graph, const CompileOptions& options,
                                             Explanation* explanation) {
  SMELT_ASSIGN_OR_RETURN(Compilation made,
                         CompileTo(Level::kMachineCode, graph, options, explanation));
  PlanWithGraph result{.graph = PackedGraph(std::move(graph))};
  SMELT_ASSIGN_OR_RETURN(result.plan, FinishPlan(std::move(made), options.threads, result.graph));

  return result;
}

absl::StatusOr<Plan> Compile(const Graph& graph, const CompileOptions& options,
                             Explanation* explanation) {
  SMELT_ASSIGN_OR_RETURN(PlanWithGraph result, CompileAndKeep(graph, options, explanation));
  return std::move(result.plan);
}

absl::StatusOr<Explanation> Explain(const Graph& graph, const CompileOptions& options) {
  Explanation explanation;
  SMELT_RETURN_IF_ERROR(CompileTo(Level::kKernels, graph, options, &explanation).status());
  return explanation;
}

absl::StatusOr<std::string> CompileToText(const Graph& graph, const CompileOptions& options,
                                          CompileStage stage) {
  Level level = stage == CompileStage::kGraph ? Level::kGraph : Level::kLoops;
  if (stage == CompileStage::kKernels || stage == CompileStage::kDot) level = Level::kKernels;
  SMELT_ASSIGN_OR_RETURN(const Compilation made, CompileTo(level, graph, options));
  if (stage == CompileStage::kGraph) return ToString(made.simplified);
  if (stage == CompileStage::kKernels) return ToString(made.fused);
  if (stage == CompileStage::kDot) return ToDot(made.fused, SignatureOf(made.simplified));
  if (stage == CompileStage::kSchedule) return SchedulesToText(made.assembly);
  return FunctionsToText(made, stage);
}

}  // namespace smelt
