#ifndef SMELT_FRONTENDS_REPORT_PAGE_PAGE_H_
#define SMELT_FRONTENDS_REPORT_PAGE_PAGE_H_

#include <string>

#include "absl/status/statusor.h"
#include "frontends/report/profile.h"

namespace smelt::report {

// One HTML page, which loads nothing. The profile must have traces. `drawing` is
// what DrawGraph gave.
std::string HtmlPage(const Profile& profile, const absl::StatusOr<std::string>& drawing);

}  // namespace smelt::report

#endif  // SMELT_FRONTENDS_REPORT_PAGE_PAGE_H_
