#include "frontends/report/timing.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ir/types/status.h"
#include "runtime/stopwatch.h"

namespace smelt::report {
namespace {

constexpr double kWarmUpShare = 0.2;
// Reading the clock twice costs some tens of nanoseconds, about 1% of this.
constexpr double kShortestSampleUs = 5;
constexpr double kLargestBatch = 1000;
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

absl::StatusOr<double> Sampler::Sample(int runs) const {
  if (reset_) SMELT_RETURN_IF_ERROR(reset_());
  const Stopwatch stopwatch;
  for (int i = 0; i < runs; ++i) SMELT_RETURN_IF_ERROR(run_());
  return stopwatch.microseconds() / runs;
}

absl::Status Sampler::Sit(double budget_us) {
  const Stopwatch total;
  double fastest = std::numeric_limits<double>::infinity();
  // A run longer than a whole sitting needs warming up only once.
  if (samples_.empty() || samples_.back() < budget_us) {
    do {
      SMELT_ASSIGN_OR_RETURN(const double us, Sample(1));
      fastest = std::min(fastest, us);
    } while (total.microseconds() < budget_us * kWarmUpShare);
  }
  const int batch = reset_ ? 1
                           : static_cast<int>(std::clamp(std::ceil(kShortestSampleUs / fastest),
                                                         1.0, kLargestBatch));
  const size_t most_samples = samples_.size() + kMostSamples;
  do {
    SMELT_ASSIGN_OR_RETURN(samples_.emplace_back(), Sample(batch));
    runs_ += batch;
  } while (total.microseconds() < budget_us && samples_.size() < most_samples);
  return absl::OkStatus();
}

Times Sampler::times() const {
  Times times = Summarise(samples_);
  times.runs = runs_;
  return times;
}

absl::StatusOr<Times> TimeRuns(Sampler sampler, double budget_us) {
  for (int i = 0; i < kSittings; ++i) SMELT_RETURN_IF_ERROR(sampler.Sit(budget_us / kSittings));
  return sampler.times();
}

absl::StatusOr<double> TimeRatio(Sampler a, Sampler b, double budget_us) {
  for (int i = 0; i < 2 * kSittings; ++i)
    SMELT_RETURN_IF_ERROR((i % 2 == 0 ? a : b).Sit(budget_us / (2 * kSittings)));
  return a.times().median / b.times().median;
}

}  // namespace smelt::report
