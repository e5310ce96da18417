#ifndef SMELT_TOOLS_CLI_PROFILE_PAGE_H_
#define SMELT_TOOLS_CLI_PROFILE_PAGE_H_

#include <string>

#include "absl/status/statusor.h"
#include "tools/cli/profile/profile.h"

namespace smelt::cli {

// One HTML page with no script, which loads nothing. The profile must have traces. `drawing` is
// what DrawGraph gave.
std::string HtmlPage(const Profile& profile, const absl::StatusOr<std::string>& drawing);

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_PROFILE_PAGE_H_
