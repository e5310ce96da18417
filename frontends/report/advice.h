#ifndef SMELT_FRONTENDS_REPORT_ADVICE_H_
#define SMELT_FRONTENDS_REPORT_ADVICE_H_

#include <string>
#include <vector>

#include "frontends/report/profile.h"

namespace smelt::report {

// What holds the slowest kernels back and what to change, a sentence or two for each, from the
// measurement alone.
std::vector<std::string> Advise(const Measurement& measurement);

}  // namespace smelt::report

#endif  // SMELT_FRONTENDS_REPORT_ADVICE_H_
