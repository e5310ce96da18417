// Advice that is measured: a change is made, compiled and timed beside the graph as it is.

#ifndef SMELT_TOOLS_CLI_PROFILE_TRIALS_H_
#define SMELT_TOOLS_CLI_PROFILE_TRIALS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "frontends/report/profile.h"
#include "tools/cli/job.h"

namespace smelt::cli {

// What each run would spend on copying given inputs into their declared layouts.
absl::StatusOr<std::vector<std::string>> TimeLayoutCopies(const Job& job, double budget_us);

// Tries fixed sizes and other layouts, if the kernels leave room for a gain, and gives those that
// are clearly faster, the best first. `budget_us` is that of the measurement.
std::vector<std::string> TryChanges(const Job& job, const CompileOptions& options,
                                    const std::vector<Tensor>& inputs,
                                    const report::Workload& workload,
                                    const report::Measurement& measurement, double budget_us);

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_PROFILE_TRIALS_H_
