#ifndef SMELT_FRONTENDS_REPORT_PAGE_CHARTS_H_
#define SMELT_FRONTENDS_REPORT_PAGE_CHARTS_H_

#include <string>

#include "frontends/report/profile.h"

namespace smelt::report {

// Each gives an <svg> element, in which a kernel links to "#kernelN".

// The traced run of median length, with a lane for each thread.
std::string TimelineSvg(const Profile& profile);
// Operations per second against operations per byte, under what the machine can do.
std::string RooflineSvg(const Measurement& measurement);

}  // namespace smelt::report

#endif  // SMELT_FRONTENDS_REPORT_PAGE_CHARTS_H_
