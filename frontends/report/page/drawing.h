#ifndef SMELT_FRONTENDS_REPORT_PAGE_DRAWING_H_
#define SMELT_FRONTENDS_REPORT_PAGE_DRAWING_H_

#include <string>

#include "absl/status/statusor.h"
#include "frontends/report/profile.h"

namespace smelt::report {

// The graph as an <svg> element, with a box around each kernel's nodes that links to "#kernelN". A
// large one shows only the kernels, and like ones once. It is laid out by Graphviz's `dot`, from
// the PATH.
absl::StatusOr<std::string> DrawGraph(const Measurement& measurement);

}  // namespace smelt::report

#endif  // SMELT_FRONTENDS_REPORT_PAGE_DRAWING_H_
