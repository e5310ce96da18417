#ifndef SMELT_COMPILER_SCHEDULE_VARIANTS_H_
#define SMELT_COMPILER_SCHEDULE_VARIANTS_H_

#include <vector>

#include "compiler/kernel/views.h"
#include "compiler/schedule/stride_cases.h"
#include "compiler/tree/tree.h"

namespace smelt {

// ChooseSchedules, for a kernel that is no product and has its axes in order.
std::vector<tree::Schedule> ScheduleVariants(const Kernel& kernel, const SizeGuess& guess,
                                             const Machine& machine, const Machine& common,
                                             std::vector<StrideCase>& cases);

// ChooseViewSchedules, for such a kernel.
std::vector<tree::Schedule> ScheduleViews(const Kernel& kernel, absl::Span<const DenseInput> inputs,
                                          const SizeGuess& guess, const Machine& machine,
                                          const Machine& common);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_VARIANTS_H_
