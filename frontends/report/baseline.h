#ifndef SMELT_FRONTENDS_REPORT_BASELINE_H_
#define SMELT_FRONTENDS_REPORT_BASELINE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "frontends/report/profile.h"

namespace smelt::report {

// Reads what `profile --json` printed.
absl::StatusOr<Baseline> ReadBaseline(const std::string& path);

// For each kernel, the earlier median of one with the same nodes.
std::vector<std::optional<double>> EarlierKernelTimes(const Baseline& baseline,
                                                      const PlanReport& plan);
std::optional<double> EarlierTime(const Baseline& baseline, const std::string& swept,
                                  int64_t value);

// Whether it had other sizes or another number of threads.
bool IsUnlike(const Baseline& baseline, const Measurement& now);

// Fails if there is nothing like it to compare with, or if the run, or a point of the sweep, is
// slower by more than this fraction.
absl::Status CheckSlowdown(const Profile& profile, const Baseline& baseline, double most);

}  // namespace smelt::report

#endif  // SMELT_FRONTENDS_REPORT_BASELINE_H_
