#ifndef SMELT_FRONTENDS_REPORT_PROFILE_JSON_H_
#define SMELT_FRONTENDS_REPORT_PROFILE_JSON_H_

#include <string>

#include "frontends/report/profile.h"

namespace smelt::report {

std::string ProfileJson(const Profile& profile);

// The traced runs in the Trace Event Format, which Perfetto and chrome://tracing open.
std::string ChromeTrace(const Profile& profile);

}  // namespace smelt::report

#endif  // SMELT_FRONTENDS_REPORT_PROFILE_JSON_H_
