#include "tests/compiler/hunt/program/fusion_timing.h"

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "runtime/context.h"
#include "runtime/stopwatch.h"
#include "tests/compiler/hunt/compiled_graph.h"

namespace smelt {
namespace {

constexpr int kTimedRuns = 5;

double ShortestMicroseconds(const Example& example, Setting setting, Fusing fusing) {
  setting.fusing = fusing;
  const auto program = CompileAndLoad(example.graph, OptionsFor(example, setting)).value();
  const auto context = Context::Create(program).value();
  const std::vector<TensorView> inputs = example.views();
  const std::vector<Tensor> results = program->AllocateOutputs(inputs).value();
  const std::vector<TensorView> outputs(results.begin(), results.end());
  double shortest = std::numeric_limits<double>::infinity();
  for (int run = 0; run < kTimedRuns; ++run) {
    const Stopwatch stopwatch;
    const absl::Status status = context->Run(inputs, outputs);
    if (!status.ok()) throw std::runtime_error(status.ToString());
    shortest = std::min(shortest, stopwatch.microseconds());
  }
  return shortest;
}

}  // namespace

double FusedOverUnfused(const Example& example, const Setting& setting) {
  return ShortestMicroseconds(example, setting, Fusing::kOn) /
         ShortestMicroseconds(example, setting, Fusing::kOff);
}

}  // namespace smelt
