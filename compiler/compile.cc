#include "compiler/compile.h"

#include <algorithm>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "compiler/arena.h"
#include "compiler/assemble.h"
#include "compiler/fusion/explain.h"
#include "compiler/fusion/fusion.h"
#include "compiler/jit/jit.h"
#include "compiler/passes/channels_last.h"
#include "compiler/passes/overwrites.h"
#include "compiler/passes/pipeline.h"
#include "compiler/passes/separate_windows.h"
#include "compiler/passes/unmerge_rows.h"
#include "compiler/passes/zero_points.h"
#include "compiler/precompute.h"
#include "compiler/viewed_inputs.h"
#include "ir/printer.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "runtime/code/cpu_features.h"
#include "runtime/stopwatch.h"
#include "runtime/threads/thread_count.h"

namespace smelt {
namespace {

int ThreadCount(int asked) { return asked > 0 ? asked : DefaultThreadCount(); }

bool RunsHere(const std::vector<std::string>& features) {
  return std::ranges::all_of(features, HostHasFeature);
}

absl::StatusOr<Target> ChosenTarget(const CompileOptions& options) {
  SMELT_ASSIGN_OR_RETURN(const std::vector<Target> targets, TargetsFor(options));
  return *std::ranges::find_if(targets.begin(), targets.end() - 1, RunsHere, &Target::features);
}

// How far a compilation goes.
enum class Level : uint8_t { kGraph, kKernels, kLoops, kMachineCode };

// What it has made, as far as it went.
struct Compilation {
  Target target;
  Graph simplified;
  std::vector<Reordering> reorderings;
  // Assembling takes it over.
  FusedGraph fused;
  Assembly assembly;
};

absl::Status AddMachineCode(Assembly& assembly, Target target, int threads,
                            const Interrupter& interrupter) {
  target.features = assembly.plan.cpu_features;
  SMELT_ASSIGN_OR_RETURN(MachineCode code, GenerateCode(assembly.functions, target,
                                                        ThreadCount(threads), interrupter));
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
absl::Status Continue(Level level, const CompileOptions& options, const Interrupter& interrupter,
                      EndPhase end_phase, Compilation& made, Explanation* explanation) {
  const SizeGuess guess(made.simplified);
  made.fused = Fuse(made.simplified, guess, options.fusing, made.target, interrupter);
  SMELT_RETURN_IF_ERROR(interrupter.Check());
  if (explanation != nullptr) *explanation = Explain(made.simplified, made.fused);
  end_phase("fusion");
  if (level == Level::kKernels) return absl::OkStatus();

  const std::vector<DenseInput> views =
      options.as_declared ? std::vector<DenseInput>()
                          : InputsWorthViews(made.simplified, made.fused, made.target, guess);
  SMELT_ASSIGN_OR_RETURN(made.assembly,
                         Assemble(made.simplified, std::move(made.fused), views, made.target, guess,
                                  options.adjust_schedules, interrupter));
  // After lowering, which adds the temporaries for partial results.
  PlanArena(made.assembly.plan, guess);
  end_phase("loops");
  if (level == Level::kLoops) return absl::OkStatus();

  SMELT_RETURN_IF_ERROR(AddMachineCode(made.assembly, made.target, options.threads, interrupter));
  end_phase("llvm");
  return absl::OkStatus();
}

absl::StatusOr<Plan> FinishPlan(Compilation made, int threads, const Interrupter& interrupter,
                                PackedGraph& graph) {
  Plan plan = std::move(made.assembly.plan);
  std::vector<PackingJob> jobs = std::move(made.assembly.packings);
  for (const auto& [source, steps, result] : made.reorderings) graph.Replace(source, steps, result);
  // It holds the constants too.
  made = {};
  SMELT_RETURN_IF_ERROR(
      MakePackedCopies(std::move(jobs), ThreadCount(threads), interrupter, plan, graph));
  return plan;
}

// For the oldest CPU that gives the target's bits, which this machine can most likely run.
absl::StatusOr<Plan> CompileConstants(Graph simplified, const Target& target, int threads,
                                      const Interrupter& interrupter) {
  const char* const oldest_with_fma =
      kHostArchitecture == Architecture::kArm ? "armv8-a" : "x86-64-v3";
  Compilation made{.simplified = std::move(simplified)};
  SMELT_ASSIGN_OR_RETURN(made.target, FindTarget(target.has_fma ? oldest_with_fma : "x86-64-v2"));
  SMELT_RETURN_IF_ERROR(Continue(
      Level::kMachineCode, {.threads = threads, .as_declared = true}, interrupter,
      [](absl::string_view) {}, made, nullptr));
  PackedGraph none;
  return FinishPlan(std::move(made), threads, interrupter, none);
}

// The pipeline.
absl::StatusOr<Compilation> CompileTo(Level level, const Graph& graph, const Target& target,
                                      const CompileOptions& options,
                                      Explanation* explanation = nullptr) {
  const Interrupter interrupter(options.interruption);
  std::vector<CompilePhase> phases;
  Stopwatch stopwatch;
  const auto end_phase = [&](absl::string_view name) {
    phases.push_back({name, std::exchange(stopwatch, {}).microseconds() / 1e3});
  };
  Compilation made = {target, graph};
  for (const auto rewrite_products : {WithChannelsLast, MoveZeroPoints, UnmergeRows}) {
    SMELT_RETURN_IF_ERROR(interrupter.Check());
    SMELT_ASSIGN_OR_RETURN(made.simplified, rewrite_products(std::move(made.simplified)));
  }
  const CompositeTest kept = options.device == Device::kCpu ? IsBetterAsOverwrite : nullptr;
  SMELT_ASSIGN_OR_RETURN(made.simplified,
                         RunGraphPasses(made.simplified, options.fixed_symbols, kept, interrupter));
  if (options.device == Device::kCpu) {
    SMELT_ASSIGN_OR_RETURN(made.simplified,
                           SeparateWindows(std::move(made.simplified), target.machine.thresholds));
  }
  const auto compile_constants = [&](Graph constants) {
    return CompileConstants(std::move(constants), target, options.threads, interrupter);
  };
  SMELT_ASSIGN_OR_RETURN(Precomputed precomputed,
                         Precompute(std::move(made.simplified), compile_constants,
                                    ThreadCount(options.threads), interrupter));
  made.simplified = std::move(precomputed.graph);
  made.reorderings = std::move(precomputed.reorderings);
  if (options.device == Device::kCpu) {
    SMELT_RETURN_IF_ERROR(
        FixStrides(options.fixed_strides, options.fixed_symbols, made.simplified));
  }
  end_phase("passes");
  if (level == Level::kGraph) return made;

  SMELT_RETURN_IF_ERROR(Continue(level, options, interrupter, end_phase, made, explanation));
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

absl::StatusOr<std::vector<Target>> TargetsFor(const CompileOptions& options) {
  std::vector<Target> targets;
  const std::vector<absl::string_view> names = absl::StrSplit(options.cpu, ',');
  for (const absl::string_view written : names) {
    const std::string name(absl::StripAsciiWhitespace(written));
    if (name.empty() && names.size() > 1)
      return UserError("the list of CPUs ", Quoted(options.cpu), " has an empty name");
    SMELT_ASSIGN_OR_RETURN(Target target,
                           options.device == Device::kCuda ? GpuTarget() : FindTarget(name));
    // A second with the same features could never be picked.
    if (std::ranges::count(targets, target.features, &Target::features) == 0)
      targets.push_back(std::move(target));
  }
  std::ranges::stable_sort(targets, std::greater(),
                           [](const Target& target) { return target.features.size(); });
  for (Target& target : targets) {
    target.is_checked = options.checked;
    target.machine.has_common_panels = targets.size() > 1;
    if (options.adjust_target) options.adjust_target(target);
  }
  return targets;
}

absl::StatusOr<PlansWithGraph> CompileAndKeep(Graph graph, const CompileOptions& options,
                                              Explanation* explanation) {
  SMELT_ASSIGN_OR_RETURN(const std::vector<Target> targets, TargetsFor(options));
  std::vector<Compilation> all;
  PlansWithGraph result;
  for (bool has_chosen = false; const Target& target : targets) {
    if (!has_chosen) result.chosen = all.size();
    SMELT_ASSIGN_OR_RETURN(
        all.emplace_back(),
        CompileTo(Level::kMachineCode, graph, target, options, has_chosen ? nullptr : explanation));
    has_chosen = has_chosen || RunsHere(all.back().assembly.plan.cpu_features);
  }
  result.graph = PackedGraph(std::move(graph));
  const Interrupter interrupter(options.interruption);
  for (Compilation& made : all) {
    SMELT_ASSIGN_OR_RETURN(result.plans.emplace_back(),
                           FinishPlan(std::move(made), options.threads, interrupter, result.graph));
  }
  return result;
}

absl::StatusOr<Plan> Compile(const Graph& graph, const CompileOptions& options,
                             Explanation* explanation) {
  SMELT_ASSIGN_OR_RETURN(const Target target, ChosenTarget(options));
  SMELT_ASSIGN_OR_RETURN(Compilation made,
                         CompileTo(Level::kMachineCode, graph, target, options, explanation));
  PackedGraph none;
  return FinishPlan(std::move(made), options.threads, Interrupter(options.interruption), none);
}

absl::StatusOr<Explanation> Explain(const Graph& graph, const CompileOptions& options) {
  SMELT_ASSIGN_OR_RETURN(const Target target, ChosenTarget(options));
  Explanation explanation;
  SMELT_RETURN_IF_ERROR(CompileTo(Level::kKernels, graph, target, options, &explanation).status());
  return explanation;
}

absl::StatusOr<std::string> CompileToText(const Graph& graph, const CompileOptions& options,
                                          CompileStage stage) {
  Level level = stage == CompileStage::kGraph ? Level::kGraph : Level::kLoops;
  if (stage == CompileStage::kKernels || stage == CompileStage::kDot) level = Level::kKernels;
  SMELT_ASSIGN_OR_RETURN(const Target target, ChosenTarget(options));
  SMELT_ASSIGN_OR_RETURN(const Compilation made, CompileTo(level, graph, target, options));
  if (stage == CompileStage::kGraph) return ToString(made.simplified);
  if (stage == CompileStage::kKernels) return ToString(made.fused);
  if (stage == CompileStage::kDot) return ToDot(made.fused, SignatureOf(made.simplified));
  if (stage == CompileStage::kSchedule) return SchedulesToText(made.assembly);
  return FunctionsToText(made, stage);
}

}  // namespace smelt
