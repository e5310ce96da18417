#include "compiler/schedule/schedule.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/schedule/axis_order.h"
#include "compiler/schedule/chunks.h"
#include "compiler/schedule/lanes.h"
#include "compiler/schedule/row_buffers.h"
#include "compiler/schedule/stage_work.h"
#include "compiler/schedule/streams.h"
#include "compiler/schedule/strips.h"

namespace smelt {
namespace {

// The totals of a tile take half of the first-level cache.
constexpr int64_t kTileBytes = 16 << 10;
constexpr int64_t kMinTile = 256;
// The hardware prefetcher follows about this many streams.
constexpr double kMaxStreams = 24;
// The rows that a tile reads side by side, for each part of its state. Set by sum_columns.
constexpr int64_t kTileRowsPerPart = 8;
constexpr int64_t kMaxTileRows = 16;
// An operand that outer loops read again is best left to the cache, if it is no larger than this.
constexpr double kMaxCachedBytes = 1 << 20;

// A range of lengths of a symbolic reduced axis.
struct Regime {
  int64_t likely;
  int64_t most;
};
constexpr std::array kRegimes = {Regime{12, 40}, Regime{256, 1 << 15}};

// Whether sweeping `child` for one step of its parent would touch memory in many short runs.
bool ReadsInShortRuns(const Kernel& kernel, const KernelWork& work, StageId parent, StageId child,
                      const SizeGuess& guess) {
  const AxisId axis = kernel.stages[parent].axes.back();
  const Dim points = kernel.PointCount(kernel.stages[child].axes);
  if (points.is_constant() && guess(points) <= kMaxStreams) return false;
  return std::ranges::any_of(work.stages[child].exprs, [&](ExprId id) {
    const Expr& load = kernel.exprs[id];
    if (load.kind != Expr::Kind::kLoad || guess(load.position.Stride(axis)) != ByteSize(load.dtype))
      return false;
    const bool is_read_once = std::ranges::all_of(
        kernel.root().axes, [&](AxisId row) { return work.axes_of[id].contains(row); });
    return is_read_once ||
           guess(kernel.PointCount(load.position)) * ByteSize(load.dtype) > kMaxCachedBytes;
  });
}

bool IsUnderLanes(const Schedule& schedule, StageId id) {
  return id != kRoot && schedule.Lanes(kRoot) > 1;
}

void ChooseTile(Schedule& schedule, StageId id, const KernelWork& work, const SizeGuess& guess) {
  const Kernel& kernel = schedule.kernel;
  const Stage& stage = kernel.stages[id];
  StageSchedule& own = schedule.stages[id];
  if (own.flat || own.width == 1 || schedule.strip_axis || kernel.Accumulates() ||
      (id == kRoot && !kernel.row_buffers.empty()))
    return;
  const std::optional<int64_t> extent = kernel.extents[stage.axes.back()].constant();
  const auto is_leaf = [&](StageId child) { return kernel.stages[child].children.empty(); };
  const auto gains = [&](StageId child) {
    return ReadsInShortRuns(kernel, work, id, child, guess);
  };
  if (IsUnderLanes(schedule, id) || extent == own.width ||
      !std::ranges::all_of(stage.children, is_leaf) || !std::ranges::any_of(stage.children, gains))
    return;

  int64_t total_bytes = 0;
  for (StageId child : stage.children) {
    total_bytes += work.stages[child].total_bytes;
    schedule.stages[child].block_steps = std::clamp(
        kTileRowsPerPart * work.stages[child].state_parts, kTileRowsPerPart, kMaxTileRows);
  }
  own.tile = std::max(kMinTile, static_cast<int64_t>(std::bit_floor<uint64_t>(
                                    kTileBytes / std::max<int64_t>(total_bytes, 8))));
  if (extent) {
    const int64_t tiles = std::max<int64_t>(1, (*extent + (own.tile / 2)) / own.tile);
    own.tile = std::max<int64_t>(1, *CeilDiv(*extent, tiles * own.width).constant()) * own.width;
  }
}

Dim EstimateCycles(const Schedule& schedule, const KernelWork& work, StageId id, int lanes,
                   int vector_lanes) {
  constexpr int64_t kParts = 64;
  lanes *= schedule.Lanes(id);
  const double per_point = (1 + (0.4 * work.stages[id].cost)) / std::min(lanes, vector_lanes);
  Dim within = static_cast<int64_t>(std::ceil(per_point * kParts));
  for (StageId child : schedule.kernel.stages[id].children)
    within += EstimateCycles(schedule, work, child, lanes, vector_lanes);
  const Dim all = within * schedule.kernel.PointCount(schedule.kernel.stages[id].axes);
  return id == kRoot ? all / kParts : all;
}

Schedule ChooseSchedule(const Kernel& kernel, std::optional<AxisId> strip_axis,
                        const Target& target, const SizeGuess& guess) {
  const KernelWork work = MeasureWork(kernel);
  const auto axes = static_cast<AxisId>(kernel.extents.size());
  Schedule schedule{
      .kernel = kernel, .lane_axis = axes, .chunk_axis = axes + 1, .strip_axis = strip_axis};
  schedule.kernel.extents.resize(axes + 2, 1);
  ChooseLanes(schedule, work, target, guess);
  const auto stages = static_cast<StageId>(kernel.stages.size());
  for (StageId id = 0; id < stages; ++id)
    schedule.stages[id].block_steps = work.stages[id].block_steps;
  for (StageId id = 0; id < stages; ++id) ChooseTile(schedule, id, work, guess);
  schedule.cycles = EstimateCycles(schedule, work, kRoot, 1, target.vector_bytes / 4);
  AddPrefetches(schedule, work, guess);
  if (schedule.stages[kRoot].tile == 0) KeepCostlyValues(schedule, guess);
  InterleaveRowBuffers(schedule);
  AddTranspositions(schedule, guess);
  AddStreamingStores(schedule);
  schedule.chunks = ChooseChunks(schedule, work, guess);
  return schedule;
}

// The innermost axis of a reducing leaf, if its length is symbolic. Only such a size may choose
// among schedules: a row's bits must not depend on how many rows there are.
std::optional<Dim> SymbolicRowLength(const Kernel& kernel) {
  for (size_t id = 1; id < kernel.stages.size(); ++id) {
    const Stage& stage = kernel.stages[id];
    const bool reduces = std::ranges::any_of(
        stage.reductions, [&](int reduction) { return !kernel.reductions[reduction].column; });
    const Dim& length = kernel.extents[stage.axes.back()];
    if (reduces && stage.children.empty() && !length.is_constant()) return length;
  }
  return std::nullopt;
}

// A variant of its own is worth its compile time only if it uses scratch that a limit makes safe.
bool NeedsOwnVariant(const Schedule& limited, const Schedule& next) {
  return limited.kernel.row_buffers.size() > next.kernel.row_buffers.size();
}

}  // namespace

std::vector<AxisId> Schedule::LoopAxes(StageId stage) const {
  std::vector<AxisId> axes = kernel.stages[stage].axes;
  if (stages[stage].flat) axes.pop_back();
  return axes;
}

int Schedule::Lanes(StageId stage) const {
  const int64_t flat =
      stages[stage].flat ? *kernel.extents[kernel.stages[stage].axes.back()].constant() : 1;
  return static_cast<int>(flat) * stages[stage].width;
}

std::optional<int64_t> Schedule::Limit(AxisId axis, const SizeGuess& guess) const {
  const std::optional<int64_t> limit = guess.Limit(kernel.extents[axis]);
  return axis == strip_axis ? std::min(kStripLength, limit.value_or(kStripLength)) : limit;
}

std::vector<Schedule> ChooseSchedules(Kernel kernel, const Target& target, const SizeGuess& guess) {
  OrderAxes(kernel, guess);
  const std::optional<AxisId> strip_axis = SplitOffStrips(kernel, guess);
  std::vector<Schedule> schedules = {ChooseSchedule(kernel, strip_axis, target, guess)};
  const std::optional<Dim> length = SymbolicRowLength(kernel);
  for (auto regime = kRegimes.rbegin(); length && regime != kRegimes.rend(); ++regime) {
    Schedule limited = ChooseSchedule(kernel, strip_axis, target,
                                      guess.Assuming(*length, regime->likely, regime->most));
    limited.condition = regime->most + 1 - *length;
    if (NeedsOwnVariant(limited, schedules.front()))
      schedules.insert(schedules.begin(), std::move(limited));
  }
  return schedules;
}

std::string ToString(const Schedule& schedule) {
  std::vector<std::string> parts;
  for (StageId id = 0; id < std::ssize(schedule.stages); ++id) {
    const StageSchedule& stage = schedule.stages[id];
    const std::vector<AxisId>& axes = schedule.kernel.stages[id].axes;
    if (axes.empty()) continue;
    std::string part = absl::StrCat("[",
                                    absl::StrJoin(axes, ",",
                                                  [&](std::string* out, AxisId axis) {
                                                    *out +=
                                                        schedule.kernel.extents[axis].ToString();
                                                  }),
                                    "]");
    if (schedule.Lanes(id) > 1) absl::StrAppend(&part, " in ", schedule.Lanes(id), " lanes");
    if (stage.tile > 0) absl::StrAppend(&part, ", tiles of ", stage.tile);
    if (!stage.transpositions.empty()) part += ", rows transposed";
    parts.push_back(std::move(part));
  }
  if (schedule.chunks) parts.emplace_back(schedule.strip_axis ? "in strips" : "in chunks");
  return parts.empty() ? "one element" : absl::StrJoin(parts, "; ");
}

}  // namespace smelt
