#ifndef SMELT_COMPILER_SCHEDULE_LANES_H_
#define SMELT_COMPILER_SCHEDULE_LANES_H_

#include <optional>
#include <vector>

#include "compiler/schedule/lane_pattern.h"
#include "compiler/schedule/schedule.h"
#include "compiler/schedule/stage_work.h"

namespace smelt {

// Sets `flat`, `width` and `tail_width` of each stage, to whatever a model of the CPU finds
// cheapest:
//   - lanes along a leaf's innermost axis, with a fold at its end if it reduces;
//   - lanes across an outer stage's points, which the stages within then sweep in lockstep;
//   - both, when the outer axis is too short to fill a vector;
//   - across two outer stages, when that reuses what the leaf loads: a register tile.
void ChooseLanes(Schedule& schedule, const KernelWork& work, const Target& target,
                 const SizeGuess& guess);

// If a transposition can serve an access under `owner`, whose lanes are `pattern`: its contiguous
// axis.
std::optional<AxisId> TransposedAxis(const Schedule& schedule, StageId owner,
                                     const LanePattern& pattern, const Affine& position,
                                     DType dtype, const SizeGuess& guess);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_LANES_H_
