#ifndef SMELT_COMPILER_SCHEDULE_STAGE_WORK_H_
#define SMELT_COMPILER_SCHEDULE_STAGE_WORK_H_

#include <cstdint>
#include <set>
#include <vector>

#include "compiler/kernel/kernel.h"

namespace smelt {

// What a stage does at each of its points, without what can be hoisted and without its children.
struct StageWork {
  std::vector<ExprId> exprs;
  // In vector instructions, reducers included.
  int cost = 0;
  // Of the values and states that it computes.
  int widest_bytes = 1;
  // Whether it loads elements of under 4 bytes, which few CPUs can mask.
  bool has_narrow_loads = false;
  // Of the reductions that it keeps in registers.
  int state_parts = 0;
  int total_bytes = 0;
  int merge_cost = 0;
  int64_t block_steps = 0;
  // Whether the narrow states of all of them can be merged.
  bool merges_narrow = true;
  // Whether that is so for one of them, as in Reduction.
  bool depends_on_order = false;
  bool may_be_padded = false;
};

struct KernelWork {
  // For each expression, the axes that it varies along.
  std::vector<std::set<AxisId>> axes_of;
  std::vector<StageWork> stages;
};

KernelWork MeasureWork(const Kernel& kernel);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_STAGE_WORK_H_
