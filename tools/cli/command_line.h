#ifndef SMELT_TOOLS_CLI_COMMAND_LINE_H_
#define SMELT_TOOLS_CLI_COMMAND_LINE_H_

#include "absl/status/status.h"

namespace smelt::cli {

// Parses the arguments and runs the command that they name.
absl::Status RunCommandLine(int argc, const char* const* argv);

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_COMMAND_LINE_H_
