#include "compiler/schedule/joint_folds.h"

#include <algorithm>

#include "compiler/schedule/step_cycles.h"

namespace smelt {

bool SuitsJointFolds(const Choices& choices) {
  const Kernel& kernel = choices.kernel;
  if (kernel.stages.size() != 2 || kernel.root().axes.empty() || kernel.HasColumnReductions() ||
      !kernel.row_buffers.empty() || choices.strips)
    return false;
  const int parts = choices.work.stages[kLeaf].state_parts;
  const int64_t points =
      kernel.PointCount(kernel.stages[kLeaf].axes).constant().value_or(INT64_MAX);
  return parts > 0 && parts <= tuning::kMostJointParts &&
         points <= tuning::kLongestJointRow * VectorLanes(choices, kLeaf) &&
         choices.guess(kernel.extents[kernel.root().axes.back()]) >= tuning::kLongAxis;
}

std::optional<tree::JointFolds> ChooseJointFolds(const Choices& choices) {
  if (!SuitsJointFolds(choices)) return std::nullopt;
  const StageChoice& leaf = choices.stages[kLeaf];
  if (choices.Lanes(kRoot) > 1 || choices.stages[kRoot].tile > 0 || choices.chunks ||
      leaf.lanes.has_flat_axis() || leaf.lanes.width == 1 || leaf.strands != leaf.lanes.width ||
      !leaf.blocks.empty() || leaf.swaths)
    return std::nullopt;
  // One register holds a row's strands at first, and one state of each row in the end.
  const int lanes = choices.work.stages[kLeaf].merges_narrow
                        ? VectorLanes(choices, kLeaf)
                        : choices.machine.vector_bytes / static_cast<int>(sizeof(double));
  return tree::JointFolds{.rows = std::min(lanes, tuning::kMostJointRows),
                          .strands = std::min(lanes, leaf.strands)};
}

}  // namespace smelt
