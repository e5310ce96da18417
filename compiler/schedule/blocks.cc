#include "compiler/schedule/blocks.h"

#include <algorithm>
#include <bit>

#include "compiler/schedule/lanes.h"

namespace smelt {
namespace {

constexpr int64_t kMaxTileLanes = 4096;
// The rows that a tile reads side by side, for each part of its state. Set by sum_columns.
constexpr int64_t kTileRowsPerPart = 8;
constexpr int64_t kMaxTileRows = 16;
// Memory is read at full speed in runs of this many bytes.
constexpr double kLongRun = 2048;

// The stage's innermost axis, if its loads run along it.
std::optional<AxisId> RunAxis(const Schedule& schedule, const KernelWork& work, StageId id) {
  const AxisId axis = schedule.kernel.stages[id].axes.back();
  const bool is_run = schedule.Lanes(id) > 1 ||
                      (schedule.kernel.stages[id].axes.size() > 1 &&
                       std::ranges::any_of(work.stages[id].exprs, [&](ExprId expr) {
                         const Expr& load = schedule.kernel.exprs[expr];
                         return load.kind == Expr::Kind::kLoad && load.position.axes.size() > 2 &&
                                load.position.Stride(axis) == ByteSize(load.dtype);
                       }));
  return is_run ? std::optional(axis) : std::nullopt;
}

// Whether sweeping `child` for one step of its parent would touch memory in many short runs, which
// the parent's next steps continue.
bool ReadsInShortRuns(const Schedule& schedule, const KernelWork& work, StageId parent,
                      StageId child, const SizeGuess& guess, const Thresholds& thresholds) {
  const Kernel& kernel = schedule.kernel;
  std::vector<AxisId> rows = kernel.stages[child].axes;
  Dim run = 1;
  if (RunAxis(schedule, work, child)) {
    run = kernel.extents[rows.back()];
    rows.pop_back();
  }
  const std::optional<int64_t> streams = kernel.PointCount(rows).constant();
  if (streams && *streams <= thresholds.prefetched_streams) return false;
  return std::ranges::any_of(work.stages[child].exprs, [&](ExprId id) {
    const Expr& load = kernel.exprs[id];
    if (load.kind != Expr::Kind::kLoad) return false;
    const double stride = guess(load.position.Stride(kernel.stages[parent].axes.back()));
    if (stride != guess(run) * ByteSize(load.dtype) || stride >= kLongRun) return false;
    const bool is_read_once = std::ranges::all_of(
        kernel.root().axes, [&](AxisId row) { return work.axes_of[id].contains(row); });
    return is_read_once ||
           guess(kernel.PointCount(load.position)) * ByteSize(load.dtype) > thresholds.cached_bytes;
  });
}

bool StoresByTransposing(const Schedule& schedule, StageId id, const SizeGuess& guess) {
  const Kernel& kernel = schedule.kernel;
  const LanePattern pattern =
      LanePattern().Times(kernel.stages[id].axes.back(), schedule.Lanes(id));
  return std::ranges::any_of(kernel.stages[id].children, [&](StageId child) {
    return std::ranges::any_of(kernel.stages[child].stores, [&](const Store& store) {
      return TransposedAxis(schedule, id, pattern, store.site.position,
                            kernel.exprs[store.value].dtype, guess)
          .has_value();
    });
  });
}

int64_t TileLength(const Schedule& schedule, StageId id, const KernelWork& work,
                   const SizeGuess& guess, const Thresholds& thresholds) {
  const Kernel& kernel = schedule.kernel;
  const Stage& stage = kernel.stages[id];
  const StageSchedule& own = schedule.stages[id];
  const bool is_under_lanes = id != kRoot && schedule.Lanes(kRoot) > 1;
  const bool keeps_rows =
      id == kRoot && (!kernel.row_buffers.empty() || kernel.HasColumnReductions());
  if (stage.axes.empty() || own.flat || is_under_lanes || keeps_rows || schedule.strips) return 0;
  const std::optional<int64_t> extent = kernel.extents[stage.axes.back()].constant();
  const auto is_leaf = [&](StageId child) { return kernel.stages[child].children.empty(); };
  const auto gains = [&](StageId child) {
    return ReadsInShortRuns(schedule, work, id, child, guess, thresholds);
  };
  if (extent == own.width || !std::ranges::all_of(stage.children, is_leaf) ||
      !std::ranges::any_of(stage.children, gains))
    return 0;

  if (own.width > 1 && StoresByTransposing(schedule, id, guess)) return 0;

  int64_t total_bytes = 0;
  int64_t lanes = 1;
  for (StageId child : stage.children) {
    total_bytes += work.stages[child].total_bytes;
    lanes = std::max<int64_t>(lanes, schedule.Lanes(child));
  }
  const int64_t tile_lanes =
      std::clamp(static_cast<int64_t>(std::bit_floor<uint64_t>(thresholds.tile_bytes /
                                                               std::max<int64_t>(total_bytes, 1))),
                 std::min(thresholds.least_tile_lanes, kMaxTileLanes), kMaxTileLanes);
  const int64_t tile = std::max<int64_t>(tile_lanes / lanes, own.width);
  if (!extent) return tile;
  const int64_t tiles = std::max<int64_t>(1, (*extent + (tile / 2)) / tile);
  return std::max<int64_t>(1, *CeilDiv(*extent, tiles * own.width).constant()) * own.width;
}

// Fills the block from the innermost axis outwards.
void ChooseBlock(Schedule& schedule, const KernelWork& work, StageId id,
                 std::optional<int64_t> rows, const Thresholds& thresholds) {
  StageSchedule& own = schedule.stages[id];
  const std::vector<AxisId> axes = schedule.LoopAxes(id);
  own.block.resize(axes.size());
  Dim steps_left = std::min(work.stages[id].block_steps, thresholds.block_steps);
  for (size_t level = axes.size(); level-- > 0;) {
    const Dim& extent = schedule.kernel.extents[axes[level]];
    const bool has_lanes = level + 1 == axes.size() && own.width > 1;
    if (rows && !has_lanes && axes[level] != RunAxis(schedule, work, id))
      steps_left = Min(steps_left, *std::exchange(rows, std::nullopt));
    const Dim length = steps_left * (has_lanes ? own.width : 1);
    if (!(length - extent).IsNonNegative()) own.block[level] = length;
    // Masked steps all fall to the first lanes.
    const int width = !has_lanes ? 1 : extent.is_constant() ? own.width : own.tail_width;
    steps_left = Max(1, steps_left / Max(1, CeilDiv(extent, width)));
  }
}

}  // namespace

void ChooseTilesAndBlocks(Schedule& schedule, const KernelWork& work, const SizeGuess& guess,
                          const Thresholds& thresholds) {
  for (StageId id = 0; id < std::ssize(schedule.stages); ++id) {
    const int64_t tile = schedule.stages[id].tile =
        TileLength(schedule, id, work, guess, thresholds);
    for (StageId child : schedule.kernel.stages[id].children) {
      const StageWork& own = work.stages[child];
      const int64_t rows =
          std::clamp(kTileRowsPerPart * own.state_parts, kTileRowsPerPart, kMaxTileRows);
      ChooseBlock(schedule, work, child, tile > 0 ? std::optional(rows) : std::nullopt, thresholds);
    }
  }
}

}  // namespace smelt
