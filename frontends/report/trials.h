// Advice that is measured: a change is made, compiled and timed beside the graph as it is.

#ifndef SMELT_FRONTENDS_REPORT_TRIALS_H_
#define SMELT_FRONTENDS_REPORT_TRIALS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "frontends/inputs/partial_inputs.h"
#include "frontends/report/profile.h"

namespace smelt::report {

// What each run would spend on copying given inputs into their declared layouts.
absl::StatusOr<std::vector<std::string>> TimeLayoutCopies(const PartialInputs& inputs,
                                                          double budget_us);

// Tries fixed sizes and other layouts, if the kernels leave room for a gain, and gives those that
// are clearly faster, the best first. `budget_us` is that of the measurement.
std::vector<std::string> TryChanges(const Graph& original, const CompileOptions& options,
                                    const std::vector<Tensor>& inputs, const Workload& workload,
                                    const Measurement& measurement, double budget_us);

}  // namespace smelt::report

#endif  // SMELT_FRONTENDS_REPORT_TRIALS_H_
