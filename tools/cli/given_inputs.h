#ifndef SMELT_TOOLS_CLI_GIVEN_INPUTS_H_
#define SMELT_TOOLS_CLI_GIVEN_INPUTS_H_

#include "absl/status/status.h"
#include "tools/cli/job.h"

namespace smelt::cli {

// Fills in a job's given inputs and sizes. Errors name the file that the data came from.
absl::Status LoadGivenInputs(const Options& options, Job& job, Console& console);

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_GIVEN_INPUTS_H_
