#ifndef SMELT_TOOLS_CLI_WRITTEN_PATHS_H_
#define SMELT_TOOLS_CLI_WRITTEN_PATHS_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "tools/cli/options.h"

namespace smelt::cli {

// Refuses to write a file that the command also reads, so that a slip of the hand costs no data.
// Only a graph whose name ends as `-o` would, in `own_ending`, may be rewritten in place.
absl::Status CheckWrittenPaths(const Options& options, absl::string_view own_ending);

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_WRITTEN_PATHS_H_
