#ifndef SMELT_COMPILER_GPU_SCHEDULE_H_
#define SMELT_COMPILER_GPU_SCHEDULE_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/kernel/kernel.h"
#include "compiler/kernel/size_guess.h"
#include "ir/types/device.h"

namespace smelt::gpu {

// The threads of a thread block that share a stage's points. Both numbers are powers of two, and a
// thread is member `thread / stride % size`. In each step, neighbouring members take neighbouring
// points.
struct Team {
  int size = 1;
  int stride = 1;
};

// One for the root, one for its children, and one for theirs.
using Teams = std::array<Team, 3>;

inline int ThreadBlockSize(const Teams& teams) {
  return teams[0].size * teams[1].size * teams[2].size;
}

// To merge through shared memory, each warp has a slot for each such team that has members in it.
inline int ExchangeSlots(const Teams& teams, const Team& team) {
  return ThreadBlockSize(teams) / kWarpThreads * std::min(team.stride, kWarpThreads);
}

// A stage's axes are swept as one range of points.
struct StageSchedule {
  int depth = 0;
  // A point is this many neighbours along one axis, which `lane_axis` numbers.
  int width = 1;
  AxisId lane_axis = 0;
  // The steps whose loads are in flight together.
  int unroll = 1;
  // Whether that is all of them. What they compute then stays in registers for later stages.
  bool is_held = false;
  // The most steps in a reducer's block, or nothing if the whole team's sweep makes one block.
  std::optional<int64_t> block_steps;
};

// Equal ranges of points, each with partial results that a second phase merges: those of the
// root's only child or, for column reductions, of the root.
struct Chunks {
  Dim length;
  Dim count;
  // The second phase has a team for the results, and one for the chunks.
  Teams merge_teams;
};

// One way to run a kernel on a GPU.
struct Schedule {
  // Rewritten to suit: axes are collapsed, sorted and split into lanes, and each row that is alive
  // has a place of its own in the row buffers.
  Kernel kernel;
  Teams teams;
  std::vector<StageSchedule> stages;
  std::optional<Chunks> chunks;
  // If the row buffers are in shared memory: it stands for the thread block's first row.
  std::optional<AxisId> first_row_axis;
  // Whether a thread block that goes through rows asks the cache for its next ones.
  bool prefetches_rows = false;
  // As in Opcode::kLaunch, for the first phase.
  int resident_blocks = 0;
  // It applies if this is positive.
  Dim condition = 1;

  const Team& TeamOf(StageId stage) const { return teams[stages[stage].depth]; }
  Dim PointCount(StageId stage) const { return kernel.PointCount(kernel.stages[stage].axes); }
};

// Up to eight, for different lengths of a symbolic reduced axis, and for whether a symbolic extent
// is a multiple of the width. The last always applies.
std::vector<Schedule> ChooseSchedules(Kernel kernel, const SizeGuess& guess);

// Such as "[n] by 8 threads; [1024] by 32 threads x 4 lanes, in registers".
std::string ToString(const Schedule& schedule);

}  // namespace smelt::gpu

#endif  // SMELT_COMPILER_GPU_SCHEDULE_H_
