#ifndef SMELT_COMPILER_CHECKED_CALLS_H_
#define SMELT_COMPILER_CHECKED_CALLS_H_

#include <map>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "runtime/plan.h"

namespace smelt {

// Gives a call of checked code the bounds of its buffers, and a message for each way to stray from
// them. Its phases must still number their buffers as the code does, and `in_plan` has the position
// in Plan::buffers of each that they use. `subject` starts the messages, and `names` is
// FusedGraph::names.
void BindAccessChecks(const Plan& plan, const std::vector<int>& in_plan,
                      const std::map<int, std::string>& names, absl::string_view subject,
                      Call& call);

}  // namespace smelt

#endif  // SMELT_COMPILER_CHECKED_CALLS_H_
