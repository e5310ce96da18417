#ifndef SMELT_FRONTENDS_REPORT_TIMING_H_
#define SMELT_FRONTENDS_REPORT_TIMING_H_

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace smelt::report {

// In microseconds.
struct Times {
  double min = 0;
  double median = 0;
  double p99 = 0;
  int64_t runs = 0;
};

// Fewer runs are too few for advice, and for a 99th percentile.
inline constexpr int64_t kEnoughRuns = 20;
inline constexpr int64_t kEnoughRunsForP99 = 100;

// There must be at least one sample.
Times Summarise(std::vector<double> samples);

// Times something in several sittings. Taking turns with what it is compared to, it meets the same
// noise.
class Sampler {
 public:
  // Runs too short for the clock are timed in batches, unless there is a `reset`, which is called
  // before each run and is not timed.
  explicit Sampler(std::function<absl::Status()> run, std::function<absl::Status()> reset = nullptr)
      : run_(std::move(run)), reset_(std::move(reset)) {}

  // Warms up and then takes at least one sample, in about `budget_us` in all.
  absl::Status Sit(double budget_us);
  Times times() const;
  int64_t runs() const { return runs_; }

 private:
  absl::StatusOr<double> Sample(int runs) const;

  std::function<absl::Status()> run_;
  std::function<absl::Status()> reset_;
  std::vector<double> samples_;
  int64_t runs_ = 0;
};

// How many sittings a measurement is cut into.
inline constexpr int kSittings = 3;

absl::StatusOr<Times> TimeRuns(Sampler sampler, double budget_us);
// The median of `a` over that of `b`, in turns.
absl::StatusOr<double> TimeRatio(Sampler a, Sampler b, double budget_us);

}  // namespace smelt::report

#endif  // SMELT_FRONTENDS_REPORT_TIMING_H_
