#ifndef SMELT_RUNTIME_VERIFY_PLAN_H_
#define SMELT_RUNTIME_VERIFY_PLAN_H_

#include "absl/status/status.h"
#include "runtime/plan.h"

namespace smelt {

// Checks that every position in the plan names something that exists, and that each call comes
// after its dependencies. It cannot check what the code does.
absl::Status VerifyPlan(const Plan& plan);

}  // namespace smelt

#endif  // SMELT_RUNTIME_VERIFY_PLAN_H_
