#ifndef SMELT_TOOLS_CLI_COMMANDS_H_
#define SMELT_TOOLS_CLI_COMMANDS_H_

#include <iosfwd>

#include "absl/status/status.h"
#include "tools/cli/options.h"

namespace smelt::cli {

// Each prints its result to `out`, and nothing if it fails.
absl::Status CheckCommand(const Options& options, std::ostream& out);
absl::Status ConvertCommand(const Options& options, std::ostream& out);
absl::Status RunCommand(const Options& options, std::ostream& out);
absl::Status CompileCommand(const Options& options, std::ostream& out);
absl::Status ProfileCommand(const Options& options, std::ostream& out);

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_COMMANDS_H_
