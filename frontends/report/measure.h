#ifndef SMELT_FRONTENDS_REPORT_MEASURE_H_
#define SMELT_FRONTENDS_REPORT_MEASURE_H_

#include <optional>

#include "absl/status/statusor.h"
#include "frontends/report/machine.h"
#include "frontends/report/profile.h"

namespace smelt::report {

// How long to time for, in microseconds.
struct Budget {
  // Without `seconds`, slow runs get longer, so that there are enough of them.
  static Budget Of(std::optional<double> seconds) {
    return {seconds.value_or(0.5) * 1e6, seconds.value_or(10) * 1e6};
  }

  double usual_us = 0;
  double most_us = 0;
};

// Times whole runs and single kernels, then the machine on the same amounts.
absl::StatusOr<Measurement> Measure(const Compiled& compiled, const Workload& workload,
                                    Budget budget, Machine& machine);

}  // namespace smelt::report

#endif  // SMELT_FRONTENDS_REPORT_MEASURE_H_
