#ifndef SMELT_TOOLS_CLI_PROFILE_JSON_H_
#define SMELT_TOOLS_CLI_PROFILE_JSON_H_

#include <string>

#include "tools/cli/profile/profile.h"

namespace smelt::cli {

std::string ProfileJson(const Profile& profile);

// The traced runs in the Trace Event Format, which Perfetto and chrome://tracing open.
std::string ChromeTrace(const Profile& profile);

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_PROFILE_JSON_H_
