#include "tests/compiler/hunt/program/fusion_timing.h"

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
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
  TimedProgram(const Example& example, Setting setting, Fusing fusing)
      : graph_(example.graph), inputs_(example.views()) {
    setting.fusing = fusing;
    options_ = OptionsFor(example, setting);
    options_.threads = 0;
    program_ = CompileAndLoad(graph_, options_).value();
    context_ = Context::Create(program_).value();
    results_ = program_->AllocateOutputs(inputs_).value();
  }

  void Run() {
    const std::vector<TensorView> outputs(results_.begin(), results_.end());
    const Stopwatch stopwatch;
    const absl::Status status = context_->Run(inputs_, outputs);
    if (!status.ok()) throw std::runtime_error(status.ToString());
    shortest_ = std::min(shortest_, stopwatch.microseconds());
  }

  double shortest() const { return shortest_; }

  std::string SlowestKernel() const {
    const std::vector<TensorView> outputs(results_.begin(), results_.end());
    const std::vector<double> times = context_->RunTimed(inputs_, outputs).value();
    if (times.empty()) return "";
    const auto slowest = std::ranges::max_element(times) - times.begin();
    const std::vector<std::string> kernels = absl::StrSplit(
        "\n" + CompileToText(graph_, options_, CompileStage::kKernels).value(), "\nkernel ");
    const auto shape = [](std::string* text, const TensorView& input) {
      absl::StrAppend(text, "[", absl::StrJoin(input.shape, ","), "]");
    };
    return absl::StrFormat(
        "inputs: %s\n%.0f of %.0f us go to kernel %s\nschedules: %s\n",
        absl::StrJoin(inputs_, " ", shape), times[slowest], shortest_, kernels[slowest + 1],
        absl::StrJoin(
            program_->plan().calls[slowest].variants, " | ",
            [](std::string* text, const Variant& variant) { *text += variant.schedule; }));
  }

 private:
  const Graph& graph_;
  CompileOptions options_;
  std::shared_ptr<const Program> program_;
  std::vector<TensorView> inputs_;
  std::unique_ptr<Context> context_;
  std::vector<Tensor> results_;
  double shortest_ = std::numeric_limits<double>::infinity();
};

}  // namespace

std::optional<Slowdown> FindSlowdown(const Example& example, const Setting& setting, double least) {
  TimedProgram fused(example, setting, Fusing::kOn);
  TimedProgram unfused(example, setting, Fusing::kOff);
  const Stopwatch stopwatch;
  for (int run = 0; run < kLeastRuns || stopwatch.microseconds() < kLeastMicroseconds; ++run) {
    fused.Run();
    unfused.Run();
  }
  const double ratio = fused.shortest() / unfused.shortest();
  if (ratio <= least) return std::nullopt;
  return Slowdown{ratio, fused.SlowestKernel()};
}

}  // namespace smelt
