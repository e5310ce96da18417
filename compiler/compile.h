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
#include "compiler/packed_graph.h"
#include "compiler/passes/fix_strides.h"
#include "compiler/schedule_hook.h"
#include "compiler/target.h"
#include "ir/graph.h"
#include "runtime/plan.h"

namespace smelt {

struct CompileOptions {
  // Such as "x86-64-v3". Empty means this machine's.
  std::string cpu;
  // Symbols to fix. The plan's signature then has these sizes in their place.
  SymbolValues fixed_symbols;
  // How many threads generate code. It never changes the result. 0 means DefaultThreadCount().
  int threads = 0;
  Fusing fusing = Fusing::kOn;
  Device device = Device::kCpu;
  // Whether the code tests each load and store against its buffer. It gives the same bits.
  bool checked = false;
  // The plan then refuses others. Code for a GPU ignores them, and takes any.
  std::vector<FixedStride> fixed_strides;

  // For tests, which may shrink the thresholds, count the kinds of schedule, or plant a fault.
  std::function<void(Target&)> adjust_target;
  ScheduleHook adjust_schedules;
};

// Thread-safe. Program::Load makes the result runnable.
absl::StatusOr<Plan> Compile(const Graph& graph, const CompileOptions& options = {},
                             Explanation* explanation = nullptr);

// For a program that may be saved. If nothing else holds the graph's constants, each is freed as it
// is packed.
struct PlanWithGraph {
  Plan plan;
  PackedGraph graph;
};
absl::StatusOr<PlanWithGraph> CompileAndKeep(Graph graph, const CompileOptions& options,
                                             Explanation* explanation = nullptr);

// The explanation alone, without phases, for code that was compiled earlier.
absl::StatusOr<Explanation> Explain(const Graph& graph, const CompileOptions& options);

enum class CompileStage : uint8_t { kGraph, kKernels, kSchedule, kLoops, kLlvm, kAssembly, kDot };

// Compiles as far as `stage` and prints it.
absl::StatusOr<std::string> CompileToText(const Graph& graph, const CompileOptions& options,
                                          CompileStage stage);

}  // namespace smelt

#endif  // SMELT_COMPILER_COMPILE_H_
