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

}  // namespace smelt
