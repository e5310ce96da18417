#include "tools/cli/timing.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ir/types/status.h"

namespace smelt::cli {
namespace {

constexpr double kWarmUpShare = 0.2;
// Reading the clock twice costs some tens of nanoseconds, about 1% of this.
constexpr double kShortestSampleUs = 5;
constexpr double kLargestBatch = 1000;
constexpr size_t kFewestSamples = 3;
constexpr size_t kMostSamples = 1 << 22;

}  // namespace

Times Summarise(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  const size_t count = samples.size();
  return {.min = samples[0],
          .median = (samples[(count - 1) / 2] + samples[count / 2]) / 2,
          .p99 = samples[count - 1 - (count / 100)],
          .runs = static_cast<int64_t>(count)};
}

absl::StatusOr<Times> TimeRuns(const std::function<absl::Status()>& run,
                               const std::function<void()>& reset, double budget_us) {
  const auto sample = [&](int runs) -> absl::StatusOr<double> {
    if (reset) reset();
    const Stopwatch stopwatch;
    for (int i = 0; i < runs; ++i) SMELT_RETURN_IF_ERROR(run());
    return stopwatch.microseconds() / runs;
  };

  const Stopwatch total;
  double fastest = std::numeric_limits<double>::infinity();
  do {
    SMELT_ASSIGN_OR_RETURN(const double us, sample(1));
    fastest = std::min(fastest, us);
  } while (total.microseconds() < budget_us * kWarmUpShare);

  const int batch =
      reset ? 1 : static_cast<int>(std::min(std::ceil(kShortestSampleUs / fastest), kLargestBatch));
  std::vector<double> samples;
  while (samples.size() < kFewestSamples ||
         (total.microseconds() < budget_us && samples.size() < kMostSamples)) {
    SMELT_ASSIGN_OR_RETURN(samples.emplace_back(), sample(batch));
  }
  Times times = Summarise(std::move(samples));
  times.runs *= batch;
  return times;
}

}  // namespace smelt::cli
