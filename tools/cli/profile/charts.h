#ifndef SMELT_TOOLS_CLI_PROFILE_CHARTS_H_
#define SMELT_TOOLS_CLI_PROFILE_CHARTS_H_

#include <string>

#include "tools/cli/profile/profile.h"

namespace smelt::cli {

// Each gives an <svg> element, in which a kernel links to "#kernelN".

// The traced run of median length, with a lane for each thread.
std::string TimelineSvg(const Profile& profile);
// Operations per second against operations per byte, under what the machine can do.
std::string RooflineSvg(const Measurement& measurement);

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_PROFILE_CHARTS_H_
