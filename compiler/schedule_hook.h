#ifndef SMELT_COMPILER_SCHEDULE_HOOK_H_
#define SMELT_COMPILER_SCHEDULE_HOOK_H_

#include <functional>
#include <vector>

namespace smelt {

namespace tree {
struct Schedule;
}  // namespace tree

// Gets the variants of each pattern of a CPU's kernels, after they are verified and before they are
// lowered. It may be empty.
using ScheduleHook = std::function<void(std::vector<tree::Schedule>&)>;

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_HOOK_H_
