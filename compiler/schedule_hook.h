#ifndef SMELT_COMPILER_SCHEDULE_HOOK_H_
#define SMELT_COMPILER_SCHEDULE_HOOK_H_

#include <functional>
#include <vector>

namespace smelt {

struct Schedule;

// Gets the variants of each pattern of a CPU's kernels, before they are lowered. It may be empty.
using ScheduleHook = std::function<void(std::vector<Schedule>&)>;

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_HOOK_H_
