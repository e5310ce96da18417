#ifndef SMELT_TOOLS_CLI_TIMING_H_
#define SMELT_TOOLS_CLI_TIMING_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <vector>

#include "absl/status/statusor.h"

namespace smelt::cli {

class Stopwatch {
 public:
  double microseconds() const {
    return std::chrono::duration<double, std::micro>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
};

// In microseconds.
struct Times {
  double min = 0;
  double median = 0;
  double p99 = 0;
  int64_t runs = 0;
};

// There must be at least one sample.
Times Summarise(std::vector<double> samples);

// Warms `run` up, then times it, for about `budget_us` in all. Runs too short for the clock are
// timed in batches, unless there is a `reset`, which is called before each run and is not timed.
absl::StatusOr<Times> TimeRuns(const std::function<absl::Status()>& run,
                               const std::function<void()>& reset, double budget_us);

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_TIMING_H_
