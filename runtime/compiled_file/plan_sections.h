#ifndef SMELT_RUNTIME_COMPILED_FILE_PLAN_SECTIONS_H_
#define SMELT_RUNTIME_COMPILED_FILE_PLAN_SECTIONS_H_

#include "absl/status/statusor.h"
#include "runtime/compiled_file/sections.h"
#include "runtime/plan.h"

namespace smelt {

// Sets the sections of the plans and their code, and adds the constants. The plans are for one
// graph and one device, and the best comes first.
void WritePlans(absl::Span<const Plan* const> plans, SectionWriter& file);

// The first that this CPU can run, or else the one that it comes nearest to. It outlives the
// sections, and its signature has no source.
absl::StatusOr<Plan> ReadPlan(const Sections& file);

Device DeviceOf(const Sections& file);

}  // namespace smelt

#endif  // SMELT_RUNTIME_COMPILED_FILE_PLAN_SECTIONS_H_
