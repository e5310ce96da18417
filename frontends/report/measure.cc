#include "frontends/report/measure.h"

#include <algorithm>
#include <utility>

#include "ir/types/status.h"
#include "runtime/stopwatch.h"

namespace smelt::report {
namespace {

// Of the time allowed; the rest goes to whole runs.
constexpr double kKernelShare = 0.25;
constexpr int kMostKernelSamples = 1000;

absl::Status SampleKernels(const Workload& workload, double budget_us,
                           std::vector<std::vector<double>>& samples) {
  const Stopwatch total;
  int runs = 0;
  do {
    SMELT_ASSIGN_OR_RETURN(const std::vector<double> times, workload.TimeKernels());
    for (size_t i = 0; i < samples.size(); ++i) samples[i].push_back(times[i]);
  } while (++runs < kMostKernelSamples && total.microseconds() < budget_us);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Measurement> Measure(const Compiled& compiled, const Workload& workload,
                                    Budget budget, Machine& machine) {
  const double budget_us = budget.usual_us;
  const int threads = workload.threads();
  Measurement result = {.plan = ReportOn(compiled, threads, workload.symbols())};
  Sampler whole = workload.MakeSampler();
  std::vector<std::vector<double>> samples(result.plan.kernels.size());
  const Stopwatch total;
  for (int sitting = 0;
       sitting < kSittings || (whole.runs() < kEnoughRuns && total.microseconds() < budget.most_us);
       ++sitting) {
    SMELT_RETURN_IF_ERROR(whole.Sit(budget_us * (1 - kKernelShare) / kSittings));
    SMELT_RETURN_IF_ERROR(SampleKernels(workload, budget_us * kKernelShare / kSittings, samples));
  }
  result.run_us = whole.times();
  for (const std::string& symbol : SymbolsOf(compiled.program().signature()))
    result.sizes[symbol] = workload.symbols().Find(symbol).value_or(0);
  if (std::ranges::any_of(result.plan.kernels,
                          [](const KernelReport& kernel) { return kernel.multiply_adds > 0; })) {
    SMELT_ASSIGN_OR_RETURN(result.peak_gigaflops,
                           machine.ProductGigaflops(result.plan.device, threads));
  }

  SMELT_ASSIGN_OR_RETURN(result.operations_per_us,
                         machine.OperationsPerMicrosecond(result.plan.device, threads));
  for (size_t i = 0; i < samples.size(); ++i) {
    const KernelReport& kernel = result.plan.kernels[i];
    const int64_t written = kernel.bytes_written.value_or(0);
    SMELT_ASSIGN_OR_RETURN(
        const double moving,
        machine.MovingMicroseconds(
            result.plan.device, kernel.bytes_moved.value_or(written) - written, written, threads));
    // The estimate counts a multiply-add as two operations, and both twice in f64.
    const double product =
        2 * static_cast<double>(kernel.multiply_adds) * (kernel.multiplies_f64 ? 2 : 1);
    const double multiplying = product > 0 ? product / result.peak_gigaflops / 1e3 : 0;
    const double rest = std::max(0.0, static_cast<double>(kernel.operations.value_or(0)) - product);
    result.kernels.push_back({Summarise(std::move(samples[i])).median, moving,
                              multiplying + (rest / result.operations_per_us), multiplying});
  }
  return result;
}

}  // namespace smelt::report
