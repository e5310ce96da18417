#ifndef SMELT_TOOLS_CLI_PROFILE_MEASURE_H_
#define SMELT_TOOLS_CLI_PROFILE_MEASURE_H_

#include "absl/status/statusor.h"
#include "tools/cli/profile/machine.h"
#include "tools/cli/profile/profile.h"

namespace smelt::cli {

// Times whole runs and single kernels for about `budget_us`, then the machine on the same amounts.
// The sizes are left for the caller to fill in.
absl::StatusOr<Measurement> Measure(const Compiled& compiled, const Workload& workload,
                                    double budget_us, Machine& machine);

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_PROFILE_MEASURE_H_
