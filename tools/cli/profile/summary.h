// A profile in words and tables, for the terminal and the page alike.

#ifndef SMELT_TOOLS_CLI_PROFILE_SUMMARY_H_
#define SMELT_TOOLS_CLI_PROFILE_SUMMARY_H_

#include <string>
#include <utility>
#include <vector>

#include "tools/cli/profile/profile.h"
#include "tools/cli/table.h"

namespace smelt::cli {

// Labels with their text, such as "run" and "median 1.23 ms, ...".
std::vector<std::pair<std::string, std::string>> Headlines(const Profile& profile);

// A row for each kernel, then the overhead and their sum. Names are cut at about `names_length`.
Table KernelTable(const Profile& profile, size_t names_length);
Table SweepTable(const Profile& profile);

void Print(const Profile& profile, Console& console);

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_PROFILE_SUMMARY_H_
