#ifndef SMELT_COMPILER_SCHEDULE_VARIANTS_H_
#define SMELT_COMPILER_SCHEDULE_VARIANTS_H_

#include <vector>

#include "compiler/schedule/stride_cases.h"
#include "compiler/tree/tree.h"

namespace smelt {

// ChooseSchedules, for a kernel that is no product and has its axes in order.
std::vector<tree::Schedule> ScheduleVariants(const Kernel& kernel, const SizeGuess& guess,
                                             const Machine& machine, const Machine& common,
                                             std::vector<StrideCase>& cases);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_VARIANTS_H_
