#ifndef SMELT_TOOLS_CLI_PROFILE_ADVICE_H_
#define SMELT_TOOLS_CLI_PROFILE_ADVICE_H_

#include <string>
#include <vector>

#include "tools/cli/profile/profile.h"

namespace smelt::cli {

// What holds the slowest kernels back and what to change, a sentence or two for each, from the
// measurement alone.
std::vector<std::string> Advise(const Measurement& measurement);

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_PROFILE_ADVICE_H_
