// How a run that has started may end, in the same words on every device.

#ifndef SMELT_RUNTIME_RUN_RUN_ERRORS_H_
#define SMELT_RUNTIME_RUN_RUN_ERRORS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "ir/types/checked_math.h"
#include "ir/types/status.h"
#include "runtime/plan.h"

namespace smelt {

// For the status, other than 0, that a kernel of one of Plan::calls gave.
inline absl::Status KernelFailure(const Plan& plan, int call, int32_t status) {
  if (call < 0 || call >= plan.calls.size() || status == 0 ||
      Magnitude(status) > plan.calls[call].failures.size())
    return Bug("a kernel returned the status ", status);
  const std::vector<std::string>& failures = plan.calls[call].failures;
  return status > 0 ? UserError(failures[status - 1]) : Bug(failures.end()[status]);
}

// For what Interruption::Poll gave.
inline absl::Status Interrupted(const Signature& signature, absl::StatusCode reason) {
  if (reason == absl::StatusCode::kOk) return absl::OkStatus();
  const bool is_cancelled = reason == absl::StatusCode::kCancelled;
  return WithSource(
      signature, {reason, is_cancelled ? "the run was cancelled" : "the run passed its deadline"});
}

}  // namespace smelt

#endif  // SMELT_RUNTIME_RUN_RUN_ERRORS_H_
