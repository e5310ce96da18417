#ifndef SMELT_COMPILER_SCHEDULE_CHOICES_H_
#define SMELT_COMPILER_SCHEDULE_CHOICES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/kernel/kernel.h"
#include "compiler/kernel/size_guess.h"
#include "compiler/machine.h"
#include "compiler/schedule/stage_work.h"
#include "compiler/tree/transformations.h"

namespace smelt {

// The only stage below the root, in a kernel of two stages.
inline constexpr StageId kLeaf = 1;

// Pieces of a kept axis, each short enough for all that it touches to stay in cache.
struct Strips {
  enum class RootLanes : uint8_t {
    kAny,
    kAlongLastAxis,
    kOverGroups,  // The last axis lies flat, so that a transposition moves groups.
  };

  AxisId axis;
  int64_t length;
  RootLanes root_lanes = RootLanes::kAny;
  // Short ones that its stage sweeps at each of its points.
  std::vector<AxisId> whole_axes;
  // In a step of the root.
  int most_lanes = INT32_MAX;
};

// Pieces of an axis of the root's only child. They depend on no symbolic kept size and on no thread
// count.
struct AxisChunks {
  AxisId axis;
  tree::Chunks chunks;
  // A sweep of at most so many points is one chunk.
  int64_t most_uncut;
};

struct StageChoice {
  tree::Lanes lanes;
  // Of its reductions, along the stepping axis.
  int strands = 1;
  tree::Blocks blocks;
  int total_strands = 1;
  // As in UnrollBlocks.
  std::optional<AxisId> unrolled_blocks;
  // As in RunBlocksAbreast.
  std::optional<std::pair<AxisId, tree::Abreast>> abreast;
  // If positive, as in CutIntoTiles.
  int64_t tile = 0;
  bool unrolls_tile = false;
  // Under a tile.
  tree::Sheaves sheaves;
  std::optional<tree::Swaths> swaths;

  bool runs_strands_in_turn() const { return strands > lanes.width; }
};

// A kernel, a machine, and what has been found to pay so far: the transformations' arguments.
struct Choices {
  Choices(const Kernel& kernel, std::optional<Strips> strips, SizeGuess guess,
          const Machine& machine);

  const Kernel& kernel;
  KernelWork work;
  SizeGuess guess;
  Machine machine;

  std::optional<Strips> strips;
  std::vector<StageChoice> stages;
  std::optional<AxisChunks> chunks;
  std::optional<tree::Chunks> chunks_of_rows;

  bool IsStripAxis(AxisId axis) const { return strips && strips->axis == axis; }
  // Whether it has strips because it stores its elements in another order than it loads them.
  bool CopiesInStrips() const { return strips && !kernel.stages.back().stores.empty(); }
  bool MovesGroups(StageId stage) const {
    return stage == kRoot && strips && strips->root_lanes == Strips::RootLanes::kOverGroups;
  }
  // A stage's axes without the flat ones. The last is the stepping axis.
  std::vector<AxisId> LoopAxes(StageId stage) const;
  // The points of its flat axes, or 1.
  int FlatLanes(StageId stage) const;
  // In one full step, without and then only those of the stages around it.
  int Lanes(StageId stage) const;
  int LanesAround(StageId stage) const;
  // The nearest around it that has any.
  std::optional<StageId> StageOfLanesAround(StageId stage) const;
  // Whether its strands run in turn, and lie in scratch for that.
  bool HasStrandsInScratch(StageId stage) const;
  // The most points of an axis in one sweep, if that is known.
  std::optional<int64_t> Limit(AxisId axis) const;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_CHOICES_H_
