#ifndef SMELT_COMPILER_COMPILE_H_
#define SMELT_COMPILER_COMPILE_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/explanation.h"
#include "compiler/fusing.h"
#include "compiler/passes/fix_strides.h"
#include "compiler/schedule_hook.h"
#include "compiler/target.h"
#include "ir/graph.h"
#include "ir/packed_graph.h"
#include "runtime/plan.h"
#include "runtime/run/interruption.h"

namespace smelt {

struct CompileOptions {
  // Such as "x86-64-v3", or several between commas. Empty means this machine's.
  std::string cpu;
  // Symbols to fix. The plan's signature then has these sizes in their place.
  SymbolValues fixed_symbols;
  // How many threads generate code. It never changes the result. 0 means DefaultThreadCount().
  int threads = 0;
  Fusing fusing = Fusing::kOn;
  Device device = Device::kCpu;
  // Whether the code tests each load and store against its buffer. It gives the same bits.
  bool checked = false;
  // Whether to make no variants for views, so that such inputs are always copied.
  bool as_declared = false;
  // The plan then refuses others. Code for a GPU ignores them, and takes any.
  std::vector<FixedStride> fixed_strides;
  Interruption interruption;

  // For tests, which may shrink the thresholds, count the kinds of schedule, or plant a fault.
  std::function<void(Target&)> adjust_target;
  ScheduleHook adjust_schedules;
};

// What the options ask for code for, best first.
absl::StatusOr<std::vector<Target>> TargetsFor(const CompileOptions& options);

// Thread-safe. Program::Load makes the result runnable. Of several CPUs it takes the best that this
// machine can run, or else the last, as do the functions that explain and print.
absl::StatusOr<Plan> Compile(const Graph& graph, const CompileOptions& options = {},
                             Explanation* explanation = nullptr);

// For a program that may be saved. If nothing else holds the graph's constants, each is freed as it
// is packed.
struct PlansWithGraph {
  // One for each target.
  std::vector<Plan> plans;
  // The one to run here, which the explanation is of.
  size_t chosen = 0;
  PackedGraph graph;
};
absl::StatusOr<PlansWithGraph> CompileAndKeep(Graph graph, const CompileOptions& options,
                                              Explanation* explanation = nullptr);

// The explanation alone, without phases, for code that was compiled earlier.
absl::StatusOr<Explanation> Explain(const Graph& graph, const CompileOptions& options);

enum class CompileStage : uint8_t { kGraph, kKernels, kSchedule, kLoops, kLlvm, kAssembly, kDot };

// Compiles as far as `stage` and prints it.
absl::StatusOr<std::string> CompileToText(const Graph& graph, const CompileOptions& options,
                                          CompileStage stage);

}  // namespace smelt

#endif  // SMELT_COMPILER_COMPILE_H_
