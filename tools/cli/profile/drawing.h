#ifndef SMELT_TOOLS_CLI_PROFILE_DRAWING_H_
#define SMELT_TOOLS_CLI_PROFILE_DRAWING_H_

#include <string>

#include "absl/status/statusor.h"
#include "tools/cli/profile/profile.h"

namespace smelt::cli {

// The graph as an <svg> element, with a box around each kernel's nodes that links to "#kernelN". A
// large one shows only the kernels. It is laid out by Graphviz's `dot`, from the PATH.
absl::StatusOr<std::string> DrawGraph(const Measurement& measurement);

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_PROFILE_DRAWING_H_
