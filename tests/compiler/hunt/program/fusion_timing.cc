#include "tests/compiler/hunt/program/fusion_timing.h"

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "runtime/context.h"
#include "runtime/stopwatch.h"
#include "tests/compiler/hunt/compiled_graph.h"

namespace smelt {
namespace {

// The two take turns until each has run so often and so long.
constexpr int kLeastRuns = 4;
constexpr double kLeastMicroseconds = 30'000;

class TimedProgram {
 public:
  TimedProgram(const Example& example, Setting setting, Fusing fusing) : inputs_(example.views()) {
    setting.fusing = fusing;
    CompileOptions options = OptionsFor(example, setting);
    options.threads = 0;
    const auto program = CompileAndLoad(example.graph, options).value();
    context_ = Context::Create(program).value();
    results_ = program->AllocateOutputs(inputs_).value();
  }

  void Run() {
    const std::vector<TensorView> outputs(results_.begin(), results_.end());
    const Stopwatch stopwatch;
    const absl::Status status = context_->Run(inputs_, outputs);
    if (!status.ok()) throw std::runtime_error(status.ToString());
    shortest_ = std::min(shortest_, stopwatch.microseconds());
  }

  double shortest() const { return shortest_; }

 private:
  std::vector<TensorView> inputs_;
  std::unique_ptr<Context> context_;
  std::vector<Tensor> results_;
  double shortest_ = std::numeric_limits<double>::infinity();
};

}  // namespace

double FusedOverUnfused(const Example& example, const Setting& setting) {
  TimedProgram fused(example, setting, Fusing::kOn);
  TimedProgram unfused(example, setting, Fusing::kOff);
  const Stopwatch stopwatch;
  for (int run = 0; run < kLeastRuns || stopwatch.microseconds() < kLeastMicroseconds; ++run) {
    fused.Run();
    unfused.Run();
  }
  return fused.shortest() / unfused.shortest();
}

}  // namespace smelt
