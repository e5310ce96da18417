#ifndef SMELT_RUNTIME_COMPILED_FILE_PLAN_SECTIONS_H_
#define SMELT_RUNTIME_COMPILED_FILE_PLAN_SECTIONS_H_

#include "absl/status/statusor.h"
#include "runtime/compiled_file/sections.h"
#include "runtime/plan.h"

namespace smelt {

// Sets the plan's and the code's sections, and adds the constants.
void WritePlan(const Plan& plan, SectionWriter& file);

// The plan owns all that it holds. Its signature has no source.
absl::StatusOr<Plan> ReadPlan(const Sections& file);

}  // namespace smelt

#endif  // SMELT_RUNTIME_COMPILED_FILE_PLAN_SECTIONS_H_
