#include "compiler/schedule/blocks.h"

#include <algorithm>

#include "compiler/machine.h"
#include "compiler/reducers/reducer.h"

namespace smelt {

// It fills the block from the innermost axis outwards.
void ChooseBlocks(Choices& choices, StageId id) {
  const StageWork& work = choices.work.stages[id];
  StageChoice& own = choices.stages[id];
  if (work.state_parts == 0) return;

  // A symbolic tail goes to the first strands, unless each point must meet its own.
  const int tail_strands = work.depends_on_order ? own.strands : own.lanes.tail_width;
  const std::vector<AxisId> axes = choices.LoopAxes(id);
  Dim steps_left = std::min(work.block_steps, choices.machine.thresholds.block_steps);
  for (size_t level = axes.size(); level-- > 0;) {
    const Dim& extent = choices.kernel.extents[axes[level]];
    const bool has_strands = level + 1 == axes.size() && own.strands > 1;
    const bool is_open_ended = work.depends_on_order && !extent.is_constant();
    // Where a block ends must not depend on how much padding there is. It takes a fixed piece of
    // several rows, since they may turn out short.
    const bool is_padded = is_open_ended && work.may_be_padded;
    const Dim most_steps = is_padded && has_strands && level > 0
                               ? Max(1, steps_left / tuning::kPaddedBlockRows)
                               : steps_left;
    const Dim length = most_steps * (has_strands ? own.strands : 1);
    if (is_open_ended || !(length - extent).IsNonNegative())
      own.blocks.insert(own.blocks.begin(), {axes[level], length});
    const int strands = !has_strands ? 1 : extent.is_constant() ? own.strands : tail_strands;
    steps_left = Max(1, steps_left / (is_padded ? most_steps : Max(1, CeilDiv(extent, strands))));
  }
  // A long block is mostly the only one, and its narrow state is the quicker to fold.
  own.total_strands = work.block_steps > kAccurateBlockSteps && !work.depends_on_order
                          ? 1
                          : choices.Lanes(id) / own.lanes.width * own.lanes.tail_width;
}

void ChooseUnrolledBlocks(Choices& choices, StageId id) {
  const Kernel& kernel = choices.kernel;
  const StageWork& work = choices.work.stages[id];
  StageChoice& own = choices.stages[id];
  const StageChoice& outer = choices.stages[StagesAround(kernel, id).front()];
  std::vector<AxisId> axes = choices.LoopAxes(id);
  if (axes.empty() || !kernel.stages[id].children.empty() || outer.tile > 0 ||
      own.runs_strands_in_turn() || choices.LanesAround(id) * choices.Lanes(id) > tuning::kFewLanes)
    return;
  // Each load would test its strides anew.
  const auto has_open_step = [&](ExprId expr) {
    const Expr& load = kernel.exprs[expr];
    return load.is_load() &&
           std::ranges::none_of(load.position.axes, &Dim::is_constant, &Affine::Term::stride);
  };
  if (std::ranges::any_of(work.exprs, has_open_step)) return;
  if (kernel.extents[axes.back()].constant().value_or(INT64_MAX) <= own.lanes.width) {
    axes.pop_back();
  } else if (own.lanes.width > 1) {
    return;
  }
  for (const auto& [axis, length] : own.blocks) {
    if (!axes.empty() && axis == axes.back() && length.is_constant() &&
        *length.constant() * work.cost <=
            tuning::kUnrolledBlockShare * choices.machine.unrolled_cost)
      own.unrolled_blocks = axis;
  }
}

}  // namespace smelt
