#include "compiler/schedule/streams.h"

#include <algorithm>

namespace smelt {
namespace {

// Two rows of every operand must share the second-level cache.
constexpr double kMaxRowElements = 1 << 14;
// In bytes, shared among a leaf's streams. Set by sum_all and batch_norm_stats.
constexpr int64_t kDistanceInAll = 16 << 10;
constexpr int64_t kLeastDistance = 2048;
// Set by argmax_channels, which reads many rows side by side.
constexpr int64_t kDistanceAcross = 512;
// A gathered row is often short.
constexpr int64_t kDistanceGathered = 256;
// A run as long as this has few cache lines that it fills only in part.
constexpr int64_t kMinStreamedRun = 2048;

// The loads of a leaf that run through memory along `axis`, and that no outer loop repeats.
std::vector<Prefetch> Streams(const Kernel& kernel, const KernelWork& work, StageId stage,
                              AxisId axis, const SizeGuess& guess) {
  std::vector<Prefetch> streams;
  for (ExprId id : work.stages[stage].exprs) {
    const Expr& load = kernel.exprs[id];
    const Affine& position = load.position;
    if (load.kind != Expr::Kind::kLoad || guess(position.Stride(axis)) != ByteSize(load.dtype))
      continue;
    const auto varies = [&](AxisId other) { return work.axes_of[id].contains(other); };
    const bool is_read_once = std::ranges::all_of(kernel.stages, [&](const Stage& outer) {
      return (&outer != &kernel.root() && std::ranges::count(outer.children, stage) == 0) ||
             std::ranges::all_of(outer.axes, varies);
    });
    if (is_read_once && std::ranges::all_of(kernel.stages[stage].axes, varies))
      streams.push_back({load.target, position, ByteSize(load.dtype)});
  }
  return streams;
}

bool PrefetchNextRow(Schedule& schedule, const KernelWork& work, const SizeGuess& guess) {
  const Kernel& kernel = schedule.kernel;
  if (kernel.root().axes.empty() || kernel.root().children.size() < 2 ||
      schedule.Lanes(kRoot) > 1 || schedule.stages[kRoot].tile > 0)
    return false;
  const StageId busiest = std::ranges::max(kernel.root().children, {},
                                           [&](StageId id) { return work.stages[id].cost; });
  const std::vector<AxisId>& axes = kernel.stages[busiest].axes;
  const auto shares_row = [&](StageId id) {
    return kernel.stages[id].axes == axes && kernel.stages[id].children.empty();
  };
  if (!std::ranges::all_of(kernel.root().children, shares_row) ||
      guess(kernel.PointCount(axes)) > kMaxRowElements)
    return false;
  std::vector<Prefetch>& prefetches = schedule.stages[busiest].prefetches;
  for (StageId id : kernel.root().children) {
    for (Prefetch stream : Streams(kernel, work, id, axes.back(), guess)) {
      if (!stream.position.loaded.empty()) continue;
      stream.distance = stream.position.Stride(kernel.root().axes.back());
      const auto is_same = [&](const Prefetch& other) {
        return other.buffer == stream.buffer && other.position == stream.position;
      };
      if (std::ranges::none_of(prefetches, is_same)) prefetches.push_back(std::move(stream));
    }
    const std::vector<Store>& stores = kernel.stages[id].stores;
    for (size_t i = 0; i < stores.size(); ++i) {
      const Site& site = stores[i].site;
      const int bytes = ByteSize(kernel.exprs[stores[i].value].dtype);
      if (site.in_row_buffer || site.position.Stride(axes.back()) != bytes) continue;
      prefetches.push_back({.buffer = site.buffer,
                            .position = site.position,
                            .element_bytes = bytes,
                            .distance = site.position.Stride(kernel.root().axes.back()),
                            .unless = schedule.stages[id].streamings[i]});
    }
  }
  return true;
}

// `loops` holds the axes in the order in which a leaf's lanes move along them, slowest first.
void AimAhead(const Kernel& kernel, const std::vector<AxisId>& loops, int64_t distance,
              Prefetch& stream) {
  stream.distance = distance;
  Dim run = stream.element_bytes;
  auto axis = loops.rbegin();
  for (; axis != loops.rend() && stream.position.Stride(*axis) == run; ++axis)
    run *= kernel.extents[*axis];
  if (axis == loops.rend()) return;
  stream.distance = Min(distance, run);
  stream.within_run = {};
  for (auto inner = loops.rbegin(); inner != axis; ++inner)
    stream.within_run = stream.within_run + Affine::OfAxis(*inner, stream.position.Stride(*inner));
  stream.run = run;
  stream.gap = stream.position.Stride(*axis) - run;
}

// A tile that spans whole rows makes each block of rows one run of memory.
void AimAtNextBlock(const Schedule& schedule, StageId tiled, StageId leaf, Prefetch& stream) {
  const Kernel& kernel = schedule.kernel;
  const AxisId columns = kernel.stages[tiled].axes.back();
  const AxisId rows = kernel.stages[leaf].axes.back();
  const std::optional<Dim>& block = schedule.stages[leaf].block.back();
  const Dim row_bytes = kernel.extents[columns] * stream.element_bytes;
  if (!block || !stream.position.loaded.empty() || stream.position.Stride(rows) != row_bytes)
    return;
  stream.next_block = {schedule.stages[tiled].tile + 1 - kernel.extents[columns], columns, rows,
                       *block};
}

// `outer` is the stage around this one that has lanes, if any.
void PrefetchAhead(Schedule& schedule, const KernelWork& work, StageId id,
                   std::optional<StageId> outer, std::vector<AxisId> loops,
                   const SizeGuess& guess) {
  const Kernel& kernel = schedule.kernel;
  const Stage& stage = kernel.stages[id];
  // An outer flat axis is no loop: it lies within every step of the leaf.
  const std::vector<AxisId> own = schedule.LoopAxes(id);
  loops.insert(loops.end(), own.begin(), own.end());
  if (!outer && schedule.Lanes(id) > 1) outer = id;
  for (StageId child : stage.children) PrefetchAhead(schedule, work, child, outer, loops, guess);
  if (!stage.children.empty() || !outer) return;
  const StageSchedule& owner = schedule.stages[*outer];
  const AxisId contiguous = kernel.stages[*outer].axes.back();
  if (owner.flat) loops.push_back(contiguous);
  const bool is_tiled = std::ranges::any_of(
      schedule.stages, [](const StageSchedule& other) { return other.tile > 0; });
  std::vector<Prefetch> streams = Streams(kernel, work, id, contiguous, guess);
  for (Prefetch& stream : streams) {
    stream.distance = stream.position.loaded.empty() ? kDistanceAcross : kDistanceGathered;
    if (!is_tiled && stream.position.loaded.empty() &&
        (outer == id || (owner.flat && owner.width == 1)))
      AimAhead(kernel, loops, std::max(kLeastDistance, kDistanceInAll / std::ssize(streams)),
               stream);
    if (owner.tile > 0 && schedule.Lanes(id) == 1) AimAtNextBlock(schedule, *outer, id, stream);
  }
  schedule.stages[id].prefetches = std::move(streams);
}

}  // namespace

void AddPrefetches(Schedule& schedule, const KernelWork& work, const SizeGuess& guess) {
  if (!PrefetchNextRow(schedule, work, guess))
    PrefetchAhead(schedule, work, kRoot, std::nullopt, {}, guess);
}

void AddStreamingStores(Schedule& schedule, const Thresholds& thresholds) {
  const int64_t least = thresholds.streamed_bytes;
  Kernel& kernel = schedule.kernel;
  for (StageId id = 0; id < std::ssize(kernel.stages); ++id) {
    for (const Store& store : kernel.stages[id].stores) {
      const Affine& position = store.site.position;
      const int bytes = ByteSize(kernel.exprs[store.value].dtype);
      const Dim size = kernel.PointCount(position) * bytes;
      Streaming& streaming = schedule.stages[id].streamings.emplace_back();
      if (!store.is_final || store.site.in_row_buffer || size.constant().value_or(least) < least)
        continue;
      streaming.condition = size + 1 - least;
      // Steps that follow one another in memory complete each other's cache lines.
      const std::vector<AxisId>& axes = kernel.stages[id].axes;
      Dim run = bytes;
      for (auto axis = axes.rbegin(); axis != axes.rend() && position.Stride(*axis) == run; ++axis)
        run *= kernel.extents[*axis];
      streaming.is_sequential = run - kMinStreamedRun + 1;
    }
  }
}

}  // namespace smelt
