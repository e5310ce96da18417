#include "compiler/schedule/tiles.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

#include "compiler/machine.h"
#include "compiler/schedule/lanes.h"
#include "compiler/schedule/lookup_hints.h"
#include "compiler/schedule/scratch.h"
#include "compiler/tree/lane_pattern.h"

namespace smelt {
namespace {

// The stage's innermost axis, if its loads run along it.
std::optional<AxisId> RunAxis(const Choices& choices, StageId id) {
  const AxisId axis = choices.kernel.stages[id].axes.back();
  const bool is_run = choices.Lanes(id) > 1 ||
                      (choices.kernel.stages[id].axes.size() > 1 &&
                       std::ranges::any_of(choices.work.stages[id].exprs, [&](ExprId expr) {
                         const Expr& load = choices.kernel.exprs[expr];
                         return load.kind == Expr::Kind::kLoad && load.position.axes.size() > 2 &&
                                load.position.Stride(axis) == ByteSize(load.dtype);
                       }));
  return is_run ? std::optional(axis) : std::nullopt;
}

// How far a load moves along the stepping axis of a stage.
double BytesPerColumn(const Choices& choices, const Expr& load, StageId id) {
  const AxisId columns = choices.LoopAxes(id).back();
  return std::abs(
      choices.guess(AsSweep(choices.kernel, load, columns, choices.guess).Stride(columns)));
}

// Whether sweeping `child` for one step of its parent would touch memory in many short runs, which
// the parent's next steps continue.
bool ReadsInShortRuns(const Choices& choices, StageId parent, StageId child) {
  const SizeGuess& guess = choices.guess;
  const Thresholds& thresholds = choices.machine.thresholds;
  const Kernel& kernel = choices.kernel;
  std::vector<AxisId> rows = kernel.stages[child].axes;
  Dim run = 1;
  if (RunAxis(choices, child)) {
    run = kernel.extents[rows.back()];
    rows.pop_back();
  }
  // So few lanes take their time over each run.
  if (choices.Lanes(parent) * choices.Lanes(child) <= tuning::kFewLanes &&
      guess(run) >= tuning::kEnoughTerms)
    return false;
  const std::optional<int64_t> runs = guess.Limit(kernel.PointCount(rows));
  if (runs && *runs <= thresholds.prefetched_runs) return false;
  // A tile that several stages read must stay in cache, and one of several running values does more
  // work between runs. Those pay only for shorter ones.
  const bool only_waits_for_memory =
      kernel.stages[parent].children.size() == 1 && choices.work.stages[child].state_parts == 1;
  const double long_run = only_waits_for_memory ? tuning::kFollowedRun : tuning::kLongRun;
  return std::ranges::any_of(choices.work.stages[child].exprs, [&](ExprId id) {
    const Expr& load = kernel.exprs[id];
    if (load.kind != Expr::Kind::kLoad) return false;
    const double stride = BytesPerColumn(choices, load, parent);
    const double dense = guess(run) * ByteSize(load.dtype) * choices.FlatLanes(parent);
    if (stride < dense || stride > kMaxNearStride * dense || stride >= long_run) return false;
    const bool is_read_once = std::ranges::all_of(
        kernel.root().axes, [&](AxisId row) { return choices.work.axes_of[id].contains(row); });
    return is_read_once ||
           guess(kernel.PointCount(load.position)) * ByteSize(load.dtype) > thresholds.cached_bytes;
  });
}

int64_t TileLength(const Choices& choices, StageId id) {
  const Thresholds& thresholds = choices.machine.thresholds;
  const Kernel& kernel = choices.kernel;
  const Stage& stage = kernel.stages[id];
  const tree::Lanes& own = choices.stages[id].lanes;
  const bool is_under_lanes = choices.LanesAround(id) > 1;
  const bool keeps_rows =
      id == kRoot && (!kernel.row_buffers.empty() || kernel.HasColumnReductions());
  const std::vector<AxisId> loops = choices.LoopAxes(id);
  if (loops.empty() || is_under_lanes || keeps_rows || choices.strips) return 0;
  const std::optional<int64_t> extent = kernel.extents[loops.back()].constant();
  const auto is_leaf = [&](StageId child) { return kernel.stages[child].children.empty(); };
  const auto gains = [&](StageId child) { return ReadsInShortRuns(choices, id, child); };
  if (choices.Limit(loops.back()).value_or(INT64_MAX) <= own.width ||
      !std::ranges::all_of(stage.children, is_leaf) || !std::ranges::any_of(stage.children, gains))
    return 0;

  if (TransposesStores(choices, id)) return 0;

  int64_t total_bytes = 0;
  int64_t lanes = 1;
  for (StageId child : stage.children) {
    total_bytes += choices.work.stages[child].total_bytes;
    lanes = std::max<int64_t>(lanes, choices.Lanes(child));
  }
  const int64_t most =
      stage.children.size() > 1 ? tuning::kMostRereadTileLanes : tuning::kMaxTileLanes;
  const int64_t tile_lanes =
      std::clamp(static_cast<int64_t>(std::bit_floor<uint64_t>(thresholds.tile_bytes /
                                                               std::max<int64_t>(total_bytes, 1))),
                 std::min(thresholds.least_tile_lanes, most), most);
  const int64_t tile =
      std::max<int64_t>(tile_lanes / lanes / choices.FlatLanes(id) / own.width, 1) * own.width;
  if (!extent) return tile;
  const int64_t tiles = std::max<int64_t>(1, (*extent + (tile / 2)) / tile);
  return std::max<int64_t>(1, *CeilDiv(*extent, tiles * own.width).constant()) * own.width;
}

int64_t SheafRows(const Choices& choices, StageId id) {
  const int64_t rows = std::clamp(tuning::kSheafRowsPerPart * choices.work.stages[id].state_parts,
                                  tuning::kSheafRowsPerPart, tuning::kMaxSheafRows);
  const double run = RunOfTile(choices, id);
  const bool crowds_cache = run < tuning::kFollowedRun && run * rows > tuning::kSheafBytes;
  return std::min(crowds_cache ? rows / 2 : rows, choices.machine.thresholds.sheaf_rows);
}

}  // namespace

double RunOfTile(const Choices& choices, StageId child) {
  const StageId tiled = StagesAround(choices.kernel, child).front();
  const AxisId columns = choices.LoopAxes(tiled).back();
  double stride = 0;
  for (const ExprId id : choices.work.stages[child].exprs) {
    const Expr& load = choices.kernel.exprs[id];
    if (load.kind == Expr::Kind::kLoad)
      stride = std::max(stride, BytesPerColumn(choices, load, tiled));
  }
  return stride * std::min(choices.guess(choices.kernel.extents[columns]),
                           static_cast<double>(choices.stages[tiled].tile));
}

void ChooseTiles(Choices& choices) {
  // A tile cannot move states that are in scratch already.
  for (StageId id = 0; id < std::ssize(choices.stages); ++id) {
    if (choices.HasStrandsInScratch(id)) return;
  }
  for (StageId id = 0; id < std::ssize(choices.stages); ++id)
    choices.stages[id].tile = TileLength(choices, id);
  if (MultipliesRowsByVector(choices)) {
    choices.stages[kRoot].tile = tuning::kPatchRows;
    choices.stages[kRoot].unrolls_tile = true;
  }
}

void NarrowTilesForThreads(Choices& choices) {
  StageChoice& root = choices.stages[kRoot];
  if (root.tile == 0 || root.lanes.width == 1 || root.lanes.has_flat_axis()) return;
  const std::optional<int64_t> extent =
      choices.kernel.extents[choices.kernel.root().axes.back()].constant();
  const std::optional<int64_t> units =
      (CeilDiv(choices.kernel.PointCount(choices.kernel.root().axes), root.tile) *
       (choices.chunks ? choices.chunks->chunks.count : 1))
          .constant();
  if (!extent || units.value_or(0) == 0 || *units >= tuning::kFewestUnits) return;
  int64_t tiles = *CeilDiv(*extent, root.tile).constant();
  for (int64_t all = *units; all < tuning::kFewestUnits &&
                             *extent / tiles >= 2 * choices.machine.thresholds.least_tile_lanes;
       all *= 2)
    tiles *= 2;
  root.tile = std::max<int64_t>(
                  1, *CeilDiv(*extent, std::max<int64_t>(tiles, 1) * root.lanes.width).constant()) *
              root.lanes.width;
}

void ChooseSheaves(Choices& choices, StageId id) {
  const Kernel& kernel = choices.kernel;
  const StageChoice& outer = choices.stages[StagesAround(kernel, id).front()];
  if (outer.tile == 0 || outer.unrolls_tile || choices.stages[id].runs_strands_in_turn()) return;
  const StageWork& work = choices.work.stages[id];
  StageChoice& own = choices.stages[id];
  std::vector<AxisId> axes = choices.LoopAxes(id);
  if (!axes.empty() && (own.strands > 1 || axes.back() == RunAxis(choices, id))) axes.pop_back();
  Dim rows_left = SheafRows(choices, id);
  for (const AxisId axis : axes | std::views::reverse) {
    const auto block = std::ranges::find(own.blocks, axis, &std::pair<AxisId, Dim>::first);
    const Dim extent = block != own.blocks.end() ? block->second : kernel.extents[axis];
    if (!(rows_left - extent).IsNonNegative())
      own.sheaves.lengths.insert(own.sheaves.lengths.begin(), {axis, rows_left});
    rows_left = Max(1, rows_left / Max(1, kernel.extents[axis]));
  }
  if (own.sheaves.lengths.empty()) return;
  const auto& [axis, rows] = own.sheaves.lengths.back();
  const int vectors =
      *CeilDiv(choices.LanesAround(id) * work.widest_bytes, choices.machine.vector_bytes)
           .constant();
  own.sheaves.unrolls = axis == kernel.stages[id].axes.back() && rows.is_constant() &&
                        *rows.constant() * vectors * work.cost <= choices.machine.unrolled_cost;
}

}  // namespace smelt
