// Functions from tree to tree. Each does what it is told: schedule/ decides what pays, and Verify
// whether the outcome is legal. They apply in the order of this file, and any but PlainLoops and
// ShareAmongThreads may be left out.

#ifndef SMELT_COMPILER_TREE_TRANSFORMATIONS_H_
#define SMELT_COMPILER_TREE_TRANSFORMATIONS_H_

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "compiler/tree/tree.h"

namespace smelt::tree {

// One loop for each axis of each stage, a point at a time, on one thread. A kernel with column
// reductions also needs CutRowsIntoChunks.
Schedule PlainLoops(Kernel kernel);

// Runs the root's loops once for each strip of a kept axis of a stage within it.
void CutIntoStrips(Schedule& schedule, AxisId axis, int64_t length);
// Moves them from around the root's loops to within those, once their body is complete.
void SinkStrips(Schedule& schedule);

// `maker` leaves each value in a row buffer, and `user`, a later stage with the same axes, loads
// it. It renumbers the expressions.
struct KeptValue {
  ExprId value;
  StageId maker;
  StageId user;
};
void KeepValues(Schedule& schedule, const std::vector<KeptValue>& values);

// How a stage deals its points to vector lanes. The lanes of the stages around it come first, then
// its flat axes, then its *stepping axis*: the innermost one that is not flat.
struct Lanes {
  // So many of the innermost axes, short and static, lie whole across the lanes.
  int flat_axes = 0;
  // As in Steps.
  int width = 1;
  int tail_width = 1;

  bool has_flat_axis() const { return flat_axes > 0; }
};

// Outer stages go first. The stage's reductions get `strands` along the stepping axis: the width,
// or 1 to take a step's points one after another, or any power of two before RunStrandsInTurn.
void SpreadOverLanes(Schedule& schedule, StageId stage, const Lanes& lanes, int strands);

// The axes of an access that are swept within the stage that transposes it, slowest first.
struct TransposedAxes {
  // Each of their points takes a transposition of its own.
  std::vector<AxisId> planes;
  // They act as one in memory. All but the first must be fixed, and not cut.
  std::vector<AxisId> row;
};

// Sends accesses within `owner` through scratch, in which its lanes are contiguous: those for which
// `axes_of` gives any. It renumbers the expressions.
using TransposedAxesOf =
    absl::FunctionRef<std::optional<TransposedAxes>(const Affine&, DType, bool is_store)>;
void TransposeRows(Schedule& schedule, StageId owner, TransposedAxesOf axes_of);

void StorePastCaches(Schedule& schedule, StageId stage, int store, const Uncached& when);
void AddPrefetches(Schedule& schedule, StageId leaf, const std::vector<Prefetch>& prefetches);
void PrefetchLaterLookups(Schedule& schedule, StageId leaf, const PrefetchLookups& later);

// Sweeps a stage block by block. Each block is merged into a total of so many strands.
//
//   block = sum over i   =>   total = merge over pieces of (block = sum over i in the piece)
using Blocks = std::vector<std::pair<AxisId, Dim>>;
void CutIntoBlocks(Schedule& schedule, StageId stage, const Blocks& lengths, int total_strands);

// The stage's last axis runs without a loop, wherever the length of its stretch is a number.
void UnrollLastAxis(Schedule& schedule, StageId stage);

// Each whole block of `axis` runs without a loop. Its length must be a number.
void UnrollBlocks(Schedule& schedule, StageId stage, AxisId axis);

// For a leaf that only reduces plain loads, under no lanes that are ever masked. The blocks of
// `axis` must have a length that is a multiple of `abreast.points`, and be the innermost but for
// single ones. The last few of a stretch run as before.
void RunBlocksAbreast(Schedule& schedule, StageId leaf, AxisId axis, const Abreast& abreast);

// For a stage with no lanes of its own: gives each element along its last axis to the next strand.
// The bits are those of a lane for each strand. They are merged at `level`. kFold is always right,
// and kBlock spares a copy where all narrow states can be merged.
void RunStrandsInTurn(Schedule& schedule, StageId stage, Accumulator::Level level);
// Whether that keeps the strands of an axis of this extent in registers, and not in scratch.
bool KeepsStrandsInRegisters(const Dim& extent, int strands);

// Pieces of a reduced axis. They must be whole blocks.
struct Swaths {
  AxisId axis;
  Dim length;
  // As in Transposition.
  bool ends_anywhere = false;
};

// Whether the load runs along `axis`, and can be transposed for lanes along `across`.
bool SuitsSwaths(const Expr& load, AxisId axis, AxisId across);

// For a leaf that has lanes along its last axis, or lies under the root's: sends such loads through
// scratch, a swath at a time. That holds all that the leaf's loops within it read.
//
//   for block: ...   =>   for swath: transpose the swath; for block in the swath: ...
void TransposeSwaths(Schedule& schedule, StageId leaf, const Swaths& swaths);

// The stage's children sweep `length` points of its stepping axis side by side, a block at a time,
// with their totals in scratch.
//
//   for column: for block: ...   =>   for tile: for block: for column in the tile: ...
void CutIntoTiles(Schedule& schedule, StageId stage, int64_t length);

// After that, for a child: the tile takes only a few of the child's points at a time, so that
// memory is read in a few long runs. Between two such *sheaves* its block waits in scratch. Each
// length but the last must be 1 where the next one cuts its axis, or the order would change.
//
//   for column in the tile: for row: ...   =>   for sheaf: for column in the tile: for row: ...
struct Sheaves {
  Blocks lengths;
  // Whether a whole sheaf's rows have code of their own, so that each load follows one row.
  bool unrolls = false;
};
void CutIntoSheaves(Schedule& schedule, StageId child, const Sheaves& sheaves);

// Or, for a stage without lanes and with one child: the points of a tile take each step of
// the child together, with their blocks in registers.
//
//   for row in the tile: for step: ...   =>   for step: for row in the tile, unrolled: ...
void UnrollTiles(Schedule& schedule, StageId stage);

// Both are powers of two.
struct JointFolds {
  int rows;
  // Each row is folded alone down to so many.
  int strands;
};

// In the place of tiles, for a root without lanes whose only child is one block: the strands of a
// few rows wait in scratch. Those rows are then folded and finished together, one in each lane.
//
//   for row: sweep, fold, store   =>   for tile: (for row: sweep), (for row in lanes: fold, store)
void FoldRowsJointly(Schedule& schedule, const JointFolds& folds);

// Equal pieces of a reduced range, each with partial results of its own that a second phase merges.
struct Chunks {
  Dim length;
  Dim count;
};
// `axis` is one of the root's only child. If a run has one chunk, the first phase does it all. The
// loop over the chunks is the outermost, or lies in that of `within`, an axis of the root that has
// no lanes.
void CutIntoChunks(Schedule& schedule, AxisId axis, const Chunks& chunks,
                   std::optional<AxisId> within = std::nullopt);
// For a root without lanes whose children are leaves of one axis: cuts each child into chunks of
// its length in `lengths`, and gives it a phase of its own, and another that merges its chunks in
// order. The phases are not yet shared among threads.
void CutStagesIntoChunks(Schedule& schedule, const std::vector<int64_t>& lengths);
// For a ProductKernel with one row stage, before CutIntoBlocks: makes each piece of a stage's only
// axis a chunk, whose state is kept at `level`. A second phase merges them in order, in units of
// `merged_rows`, and does the work of the stages around. So the bits are those of one sweep.
void MergeInSecondPhase(Schedule& schedule, StageId stage, int64_t length, Accumulator::Level level,
                        int64_t merged_rows);

// For column reductions. Their blocks are of `block_rows`. The units are the chunks. If the root
// has lanes, it must have one axis, and its blocks and chunks must be whole steps.
void CutRowsIntoChunks(Schedule& schedule, const Chunks& chunks, int64_t block_rows);

// For a ProductKernel: runs what the root does at each point once for each strip of the rows, or of
// a product's columns. The row buffers then hold one strip.
void CutIntoInnerStrips(Schedule& schedule, AxisId axis, const Dim& length);

// Makes units of the root's outer loops and of pieces of its innermost, of `piece` points or a
// step.
void ShareAmongThreads(Schedule& schedule, Phase& phase, int64_t piece);

// For a root whose only child is a leaf that reduces and stores nothing. A new first phase computes
// the leaf's blocks and stores their states, which its sweep then loads. The blocks do not depend
// on each other, so that phase may follow any order in memory, and the bits stay the same.
//
//   for block: block = sum over ...   =>   all blocks = ...; then for block: block = its own
struct StoredBlocks {
  // All axes of both stages, outermost first, with the leaf's own that lie within a block in their
  // old order. The last has the lanes. It is kept, or has a block for each of its points.
  std::vector<AxisId> loops;
  int width;
  // For each axis that does not lie within a block: the points that a unit takes.
  std::map<AxisId, Dim> tiles;
  std::vector<Prefetch> prefetches;
  // The stepping axis, if it has one strand, and how many of its points update a state while that
  // is in registers.
  std::optional<std::pair<AxisId, int64_t>> sheaves;
};
void StoreBlocks(Schedule& schedule, const StoredBlocks& stored);

// Makes the schedule apply only if `extent` is from 1 to `most`. Each loop over it that has at
// least so many lanes becomes one masked step.
void AssumeShort(Schedule& schedule, const Dim& extent, int most);

}  // namespace smelt::tree

#endif  // SMELT_COMPILER_TREE_TRANSFORMATIONS_H_
