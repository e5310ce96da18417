#include "compiler/schedule/cache_hints.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "compiler/kernel/products.h"
#include "compiler/schedule/lanes.h"
#include "compiler/schedule/lookup_hints.h"
#include "compiler/schedule/scratch.h"
#include "compiler/schedule/tiles.h"
#include "compiler/schedule/uncached_stores.h"
#include "compiler/tree/lane_pattern.h"

namespace smelt {
namespace {

using tree::Prefetch;

class CacheHinter {
 public:
  CacheHinter(const Choices& choices, tree::Schedule& schedule)
      : choices_(choices),
        schedule_(schedule),
        kernel_(schedule.kernel),
        work_(MeasureWork(kernel_)),
        guess_(choices.guess) {}

  void Run() {
    for (StageId id = 0; id < std::ssize(kernel_.stages); ++id) {
      for (int store = 0; store < std::ssize(kernel_.stages[id].stores); ++store) {
        if (const auto when =
                WhenUncached(choices_, schedule_, id, kernel_.stages[id].stores[store]))
          StorePastCaches(schedule_, id, store, *when);
      }
    }
    // A matrix times a vector reads a few long runs, which the hardware follows better alone.
    if (choices_.stages[kRoot].tile > 0 && IsOneReductionPerRow(kernel_) &&
        kernel_.reductions.front().contraction)
      return;
    if (!PrefetchLaterRow() && !PrefetchNextTile()) PrefetchAhead(kRoot, std::nullopt, {});
  }

 private:
  // Whether the guard fails only in narrow padding or margins.
  bool MostlyHolds(ExprId guard) const {
    const Expr& test = kernel_.exprs[guard];
    if (test.kind == Expr::Kind::kElement)
      return test.op == ElementOp::kAnd && MostlyHolds(test.operands.front()) &&
             MostlyHolds(test.operands.back());
    if (test.kind != Expr::Kind::kIsInterior) return false;
    double span = 0;
    for (const auto& [axis, stride] : test.position.axes)
      span += std::abs(guess_(stride * (kernel_.extents[axis] - 1)));
    return span <=
           (1 + tuning::kNarrowPaddingShare) * guess_(test.attributes.Get<Dim>(Attr::kLength));
  }

  // The loads of a leaf that run through memory along `axis`, and that no outer loop repeats.
  std::vector<Prefetch> FreshLoads(StageId leaf, AxisId axis) const {
    std::vector<StageId> stages = StagesAround(kernel_, leaf);
    stages.push_back(leaf);
    std::vector<Prefetch> loads;
    for (ExprId id : work_.stages[leaf].exprs) {
      const Expr& load = kernel_.exprs[id];
      const auto varies_along = [&](StageId stage) {
        return std::ranges::all_of(kernel_.stages[stage].axes,
                                   [&](AxisId own) { return work_.axes_of[id].contains(own); });
      };
      // Where its guard is false, an address may be unmapped, and slow to ask for.
      if (load.kind != Expr::Kind::kLoad ||
          (!load.operands.empty() && !MostlyHolds(load.operands.front())) ||
          !std::ranges::all_of(stages, varies_along))
        continue;
      const Affine position = AsSweep(kernel_, load, axis, guess_);
      const Dim stride = position.Stride(axis);
      const int bytes = ByteSize(load.dtype);
      const auto likely = static_cast<int>(std::clamp<double>(guess_(stride), 0, kCacheWayBytes));
      if (!position.loaded.empty() || !IsShortStep(likely, bytes)) continue;
      loads.push_back({.buffer = load.target,
                       .position = position,
                       .element_bytes = likely,
                       .further_gap = stride.is_constant() ? 0 : stride - likely});
    }
    return loads;
  }

  // Those of a leaf that run through memory along `axis`.
  std::vector<Prefetch> ContiguousStores(StageId leaf, AxisId axis) const {
    std::vector<Prefetch> stores;
    for (const Store& store : kernel_.stages[leaf].stores) {
      const int bytes = ByteSize(kernel_.exprs[store.value].dtype);
      if (store.site.in_row_buffer || store.site.position.Stride(axis) != bytes) continue;
      stores.push_back({.buffer = store.site.buffer,
                        .position = store.site.position,
                        .element_bytes = bytes,
                        .unless = WhenUncached(choices_, schedule_, leaf, store)});
    }
    return stores;
  }

  // Whether the root has several stages, which are leaves over the same axes.
  bool SweepsOneRowInStages() const {
    const std::vector<StageId>& children = kernel_.root().children;
    return children.size() > 1 && std::ranges::all_of(children, [&](StageId id) {
             return kernel_.stages[id].axes == kernel_.stages[children.front()].axes &&
                    kernel_.stages[id].children.empty();
           });
  }

  bool PrefetchLaterRow() {
    const Stage& root = kernel_.root();
    if (root.axes.empty() || !SweepsOneRowInStages() || choices_.Lanes(kRoot) > 1 ||
        choices_.stages[kRoot].tile > tuning::kOverlappedRows)
      return false;
    const StageId busiest =
        std::ranges::max(root.children, {}, [&](StageId id) { return work_.stages[id].cost; });
    const std::vector<AxisId>& axes = kernel_.stages[busiest].axes;
    const double elements = guess_(kernel_.PointCount(axes));
    if (elements > tuning::kMaxRowElements) return false;
    std::vector<Prefetch> prefetches;
    for (StageId id : root.children) {
      for (Prefetch& load : FreshLoads(id, axes.back())) {
        const auto is_same = [&](const Prefetch& other) {
          return other.buffer == load.buffer && other.position == load.position;
        };
        if (std::ranges::none_of(prefetches, is_same)) prefetches.push_back(std::move(load));
      }
      std::ranges::move(ContiguousStores(id, axes.back()), std::back_inserter(prefetches));
    }
    // The very next row would come too late for a first stage that follows right after.
    const int turns = 2 * elements <= tuning::kMaxRowElements ? 2 : 1;
    const int64_t rows = turns * std::max<int64_t>(choices_.stages[kRoot].tile, 1);
    for (Prefetch& prefetch : prefetches)
      prefetch.distance = prefetch.position.Stride(root.axes.back()) * rows;
    AddPrefetches(schedule_, busiest, prefetches);
    return true;
  }

  // Memory would lie idle while later stages read a tile again. So the last one fetches the next
  // tile, and the one before it the lines that the last will write.
  bool PrefetchNextTile() {
    const Stage& root = kernel_.root();
    const StageChoice& own = choices_.stages[kRoot];
    const std::vector<AxisId> loops = choices_.LoopAxes(kRoot);
    if (loops.empty() || choices_.Lanes(kRoot) == 1 || choices_.strips || !SweepsOneRowInStages() ||
        (own.tile == 0 && !own.lanes.has_flat_axis()))
      return false;
    const StageId first = root.children.front();
    const StageId last = root.children.back();
    if (!LoadsBetweenLanes(choices_, first).empty()) return false;
    const int64_t tile = std::max<int64_t>(own.tile, own.lanes.width);
    const Dim& columns = kernel_.extents[loops.back()];
    const double points =
        guess_(Min(columns, tile) * kernel_.PointCount(kernel_.stages[first].axes)) *
        choices_.FlatLanes(kRoot);
    std::vector<Prefetch> loads = FreshLoads(first, root.axes.back());
    double bytes = 0;
    for (Prefetch& load : loads) {
      bytes += points * load.element_bytes;
      load.distance = load.position.Stride(loops.back()) * tile;
      if (loops.size() > 1)
        load.distance += OneIfPositive(tile + 1 - columns) *
                         (load.position.Stride(loops.end()[-2]) - load.distance);
    }
    if (bytes > tuning::kMostPrefetchedTileBytes) return false;
    PrefetchAhead(first, kRoot, loops);
    AddPrefetches(schedule_, last, loads);
    AddPrefetches(schedule_, root.children.end()[-2], ContiguousStores(last, root.axes.back()));
    return true;
  }

  // `loops` holds the axes in the order in which a leaf's lanes move along them, slowest first.
  void AimAhead(const std::vector<AxisId>& loops, int64_t distance, Prefetch& load) const {
    load.distance = distance;
    Dim run = load.position.Stride(loops.back());
    // Of the run so far, without its gaps.
    double bytes = load.element_bytes;
    auto axis = loops.rbegin();
    for (; axis != loops.rend(); ++axis) {
      const Dim stride = load.position.Stride(*axis);
      if (stride != run) {
        if (bytes >= tuning::kLongRun || guess_(stride) <= 0) break;
        // The next run would be too near, so it goes some steps along this axis.
        const auto steps = static_cast<int64_t>(std::ceil(static_cast<double>(distance) / bytes));
        load.distance = stride * std::min(steps, tuning::kMostRunsAhead);
      }
      run = stride * kernel_.extents[*axis];
      bytes *= guess_(kernel_.extents[*axis]);
    }
    if (axis == loops.rend()) return;
    load.distance = Min(load.distance, run);
    // Steps this narrow would notice the test, so an unlikely gap gets none.
    if (guess_(load.position.Stride(*axis)) == guess_(run) &&
        guess_(kernel_.extents[loops.back()]) * load.element_bytes < kCacheLine)
      return;
    for (auto inner = loops.rbegin(); inner != axis; ++inner)
      load.within_run = load.within_run + Affine::OfAxis(*inner, load.position.Stride(*inner));
    load.run = run;
    load.gap = load.position.Stride(*axis) - run;
  }

  // A tile that spans whole rows makes each sheaf one run of memory.
  void AimAtNextSheaf(StageId tiled, StageId leaf, Prefetch& load) const {
    const AxisId columns = kernel_.stages[tiled].axes.back();
    const AxisId rows = kernel_.stages[leaf].axes.back();
    const tree::Blocks& sheaves = choices_.stages[leaf].sheaves.lengths;
    if (sheaves.empty() || sheaves.back().first != rows ||
        load.position.Stride(rows) != kernel_.extents[columns] * load.element_bytes)
      return;
    load.next_sheaf = {choices_.stages[tiled].tile + 1 - kernel_.extents[columns], columns, rows,
                       sheaves.back().second};
  }

  // `outer` is the stage around this one that has lanes, if any.
  void PrefetchAhead(StageId id, std::optional<StageId> outer, std::vector<AxisId> loops) {
    const Stage& stage = kernel_.stages[id];
    // An outer flat axis is no loop: it lies within every step of the leaf.
    const std::vector<AxisId> own = choices_.LoopAxes(id);
    loops.insert(loops.end(), own.begin(), own.end());
    if (!outer && (choices_.Lanes(id) > 1 || choices_.stages[id].abreast)) outer = id;
    for (StageId child : stage.children) PrefetchAhead(child, outer, loops);
    if (!stage.children.empty() || !outer) return;
    const StageChoice& owner = choices_.stages[*outer];
    const AxisId contiguous = kernel_.stages[*outer].axes.back();
    const std::vector<AxisId>& owned = kernel_.stages[*outer].axes;
    loops.insert(loops.end(), owned.end() - owner.lanes.flat_axes, owned.end());
    const bool is_tiled = std::ranges::any_of(choices_.stages, [](const StageChoice& other) {
      return other.tile > 0 && !other.unrolls_tile;
    });
    if (outer != id && !LoadsBetweenLanes(choices_, id).empty()) {
      if (choices_.StageOfLanesAround(id) == outer &&
          kernel_.stages[StagesAround(kernel_, id).front()].children.front() == id)
        PrefetchGroups(*outer, id);
      return;
    }
    std::vector<Prefetch> loads = FreshLoads(id, contiguous);
    for (Prefetch& load : loads) {
      load.distance = tuning::kDistanceAcross;
      if (!is_tiled && (outer == id || (owner.lanes.has_flat_axis() && owner.lanes.width == 1)))
        AimAhead(loops,
                 std::max(tuning::kLeastDistance, tuning::kDistanceInAll / std::ssize(loads)),
                 load);
      if (!is_tiled && outer != id && !owner.lanes.has_flat_axis() &&
          guess_(kernel_.extents[stage.axes.back()]) > 4 * tuning::kRowsAhead)
        load.distance = load.position.Stride(stage.axes.back()) * tuning::kRowsAhead;
      if (outer != id && choices_.CopiesInStrips()) AimAtNextStep(load);
      if (owner.tile > 0 && !owner.lanes.has_flat_axis() && choices_.Lanes(id) == 1)
        AimAtNextSheaf(*outer, id, load);
    }
    // The hardware follows a load that stays in one long row.
    if (!choices_.stages[id].sheaves.unrolls || RunOfTile(choices_, id) < tuning::kFollowedRun)
      AddPrefetches(schedule_, id, loads);
    if (choices_.strips && outer != id) PrefetchStores(id, contiguous);
  }

  // Each point of the leaf's last axis asks for its share of the lines that they load together.
  void PrefetchGroups(StageId outer, StageId leaf) {
    const std::vector<AxisId>& axes = kernel_.stages[leaf].axes;
    for (const ExprId id : LoadsBetweenLanes(choices_, leaf)) {
      const Expr& load = choices_.kernel.exprs[id];
      // A transposition prefetches for itself.
      if (AxesToTranspose(choices_, outer, load.position, load.dtype, /*is_store=*/false)) continue;
      const int bytes = ByteSize(load.dtype);
      Dim distance = tuning::kDistanceTransposed;
      if (axes.size() > 1 && !choices_.CopiesInStrips())
        distance = load.position.Stride(axes.end()[-2]) * tuning::kGroupRowsAhead;
      if (choices_.stages[outer].tile > 0 && RunOfTile(choices_, leaf) >= tuning::kFollowedRun)
        distance = tuning::kLeastDistance;
      if (const StageId parent = StagesAround(kernel_, leaf).front(); parent != outer)
        distance = load.position.Stride(kernel_.stages[parent].axes.back()) * tuning::kRowsAhead;
      AddPrefetches(
          schedule_, leaf,
          {{load.target,
            load.position + Affine::OfAxis(axes.back(), (choices_.Lanes(outer) - 1) * bytes), bytes,
            distance}});
    }
  }

  // Of the root. Unless that step starts a cache line, this one has fetched its first.
  void AimAtNextStep(Prefetch& access) const {
    access.distance = (choices_.Lanes(kRoot) * access.element_bytes) + kCacheLine;
  }

  // A strip writes more runs at once than the hardware follows.
  void PrefetchStores(StageId leaf, AxisId axis) {
    if (guess_(PointsBelow(kernel_, kRoot)) <= choices_.machine.thresholds.prefetched_runs) return;
    for (Prefetch& store : ContiguousStores(leaf, axis)) {
      AimAtNextStep(store);
      AddPrefetches(schedule_, leaf, {store});
    }
  }

  const Choices& choices_;
  tree::Schedule& schedule_;
  const Kernel& kernel_;
  const KernelWork work_;
  const SizeGuess& guess_;
};

}  // namespace

void AddCacheHints(const Choices& choices, tree::Schedule& schedule) {
  CacheHinter(choices, schedule).Run();
}

}  // namespace smelt
