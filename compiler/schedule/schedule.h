#ifndef SMELT_COMPILER_SCHEDULE_SCHEDULE_H_
#define SMELT_COMPILER_SCHEDULE_SCHEDULE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/kernel/kernel.h"
#include "compiler/kernel/size_guess.h"
#include "compiler/schedule/pattern_buffers.h"
#include "compiler/target.h"

namespace smelt {

// A copy between memory, where a stage's lanes lie far apart and `axis` is contiguous, and a row
// buffer, where the lanes are contiguous. It runs before the stage's children, or after them.
struct Transposition {
  Site in_memory;
  Site in_scratch;
  AxisId axis;
  DType dtype;
  bool is_store;
};

// A transposition works on squares of up to this side, and so runs past the end of a row.
inline constexpr int kWidestSquare = 16;

// When a store goes past the caches, alignment permitting. Each holds if it is positive.
struct Streaming {
  Dim condition;
  Dim is_sequential;
};

// A block of rows is read column by column, while the next is fetched in the order of memory.
struct NextBlock {
  // It applies if this is positive.
  Dim condition;
  AxisId columns;
  AxisId rows;
  Dim row_count;
};

// Asks for the cache lines that an access will need.
struct Prefetch {
  int buffer;
  Affine position;
  int element_bytes;
  Dim distance;
  // If the load goes in runs: where it is in its run, their length, and the bytes between two.
  Affine within_run;
  Dim run;
  Dim gap;

  std::optional<NextBlock> next_block;
  // If it is for a store: that needs no lines while it streams.
  std::optional<Streaming> unless;
};

// How a stage deals its points to vector lanes. Its parent's lanes come first, then the flat axis,
// then the *stepping axis*: the innermost one that is not flat.
struct StageSchedule {
  // Whether the innermost axis, short and static, lies whole across the lanes.
  bool flat = false;
  // The points of the stepping axis in one step, which may fill several registers. What is left of
  // a symbolic extent goes in masked steps of `tail_width`.
  int width = 1;
  int tail_width = 1;
  // If positive, the children sweep this many points of the stepping axis side by side, with their
  // totals in scratch, so that memory is read in long runs.
  int64_t tile = 0;
  // For each loop axis, the points of it in a block, or nothing for all of them.
  std::vector<std::optional<Dim>> block;
  std::vector<Transposition> transpositions;
  std::vector<Prefetch> prefetches;
  // One for each store.
  std::vector<Streaming> streamings;
};

// Equal pieces of a range, each with partial results of its own that a second phase merges. They
// depend on no symbolic kept size and on no thread count, and so neither does the order of a sum.
struct Chunks {
  Dim length;
  Dim count;
  // An axis of the root's only child. Absent for column reductions, whose chunks are of rows.
  std::optional<AxisId> axis;
};

// Chunks of a kept axis, each short enough for all that it touches to stay in cache.
struct Strips {
  AxisId axis;
  int64_t length;
  // Of constants, which get a layout that suits lanes across the root.
  std::vector<ExprId> packed_loads;
};

// One way to run a kernel.
struct Schedule {
  // Rewritten to suit: axes are collapsed and sorted, and row buffers added and interleaved.
  Kernel kernel;
  std::vector<StageSchedule> stages;
  // Numbers the lanes of a stage whose children run once for all of them.
  AxisId lane_axis = 0;
  // Stands for the start of the present chunk.
  AxisId chunk_axis = 0;
  std::optional<Strips> strips;
  std::optional<Chunks> chunks;
  // Roughly the CPU cycles of a run.
  Dim cycles;
  // It applies if this is positive.
  Dim condition = 1;

  bool IsStripAxis(AxisId axis) const { return strips && strips->axis == axis; }
  bool PacksConstants() const { return strips && !strips->packed_loads.empty(); }
  // The axes that a stage loops over. The last is the stepping axis.
  std::vector<AxisId> LoopAxes(StageId stage) const;
  // In one full step, without the parent's.
  int Lanes(StageId stage) const;
  // The most points of an axis in one sweep, if that is known.
  std::optional<int64_t> Limit(AxisId axis, const SizeGuess& guess) const;
};

// Up to three, for different lengths of a symbolic reduced axis. The last always applies.
std::vector<Schedule> ChooseSchedules(Kernel kernel, const Target& target, const SizeGuess& guess,
                                      PatternBuffers& buffers);

// Such as "i0 by 1; i1 by 32".
std::string ToString(const Schedule& schedule);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_SCHEDULE_H_
