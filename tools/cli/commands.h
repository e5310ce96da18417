#ifndef SMELT_TOOLS_CLI_COMMANDS_H_
#define SMELT_TOOLS_CLI_COMMANDS_H_

#include "absl/status/status.h"
#include "tools/cli/console.h"
#include "tools/cli/options.h"

namespace smelt::cli {

// Each prints its result, and nothing if it fails. Only a profile that is slower than its baseline
// does both.
absl::Status CheckCommand(const Options& options, Console& console);
absl::Status ConvertCommand(const Options& options, Console& console);
absl::Status RunCommand(const Options& options, Console& console);
absl::Status CompileCommand(const Options& options, Console& console);
absl::Status ProfileCommand(const Options& options, Console& console);
absl::Status OpsCommand(const Options& options, Console& console);
absl::Status SchemaCommand(const Options& options, Console& console);

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_COMMANDS_H_
