#include "compiler/schedule/row_buffers.h"

#include <algorithm>
#include <map>

#include "compiler/schedule/lanes.h"
#include "compiler/schedule/stage_work.h"

namespace smelt {
namespace {

// In vector instructions. A store and a load must be clearly cheaper.
constexpr int kMinKeptCost = 12;
// The row and its kept values must share the second-level cache.
constexpr int64_t kMaxKeptBytes = 128 << 10;

void RenumberUsesWithin(Kernel& kernel, StageId stage, const std::vector<ExprId>& new_ids) {
  RenumberUses(kernel, stage, new_ids);
  for (StageId child : kernel.stages[stage].children) RenumberUsesWithin(kernel, child, new_ids);
}

class Keeper {
 public:
  explicit Keeper(Kernel& kernel)
      : kernel_(kernel),
        work_(MeasureWork(kernel)),
        count_(static_cast<ExprId>(kernel.exprs.size())) {}

  // Makes `stage` load what `earlier` stages with the same axes compute.
  void Serve(StageId stage, const std::vector<StageId>& earlier) {
    std::vector<int> cost(count_);
    for (ExprId id : work_.stages[stage].exprs) {
      cost[id] = Cost(kernel_.exprs[id]);
      for (ExprId dependency : Dependencies(kernel_.exprs[id]))
        cost[id] = std::min(kMinKeptCost, cost[id] + cost[dependency]);
    }
    std::vector<bool> needed(count_);
    for (ExprId use : DirectUses(kernel_, stage)) needed[use] = true;
    std::map<ExprId, Expr> loads;
    for (ExprId id = count_ - 1; id >= 0; --id) {
      if (!needed[id]) continue;
      const auto maker = std::ranges::find_if(earlier, [&](StageId other) {
        return std::ranges::binary_search(work_.stages[other].exprs, id);
      });
      if (cost[id] >= kMinKeptCost && maker != earlier.end() && !ChecksIndex(id)) {
        loads.emplace(id, Keep(id, *maker));
        continue;
      }
      for (ExprId dependency : Dependencies(kernel_.exprs[id])) needed[dependency] = true;
    }
    if (loads.empty()) return;
    std::vector<ExprId> new_ids;
    for (ExprId id = 0; id < count_; ++id) {
      new_ids.push_back(static_cast<ExprId>(kernel_.exprs.size()));
      kernel_.exprs.push_back(loads.contains(id) ? loads.at(id)
                                                 : Renumbered(kernel_.exprs[id], new_ids));
    }
    RenumberUsesWithin(kernel_, stage, new_ids);
  }

  void AddStores() {
    for (const auto& [id, kept] : kept_)
      kernel_.stages[kept.first].stores.push_back({kept.second, id});
  }

 private:
  bool ChecksIndex(ExprId id) const { return kernel_.exprs[id].kind == Expr::Kind::kCheckedIndex; }

  Expr Keep(ExprId id, StageId maker) {
    const DType dtype = kernel_.exprs[id].dtype;
    if (!kept_.contains(id)) {
      const std::vector<AxisId>& axes = kernel_.stages[maker].axes;
      kept_[id] = {maker,
                   {static_cast<int>(kernel_.row_buffers.size()),
                    kernel_.FlatIndex(axes) * ByteSize(dtype), true}};
      kernel_.row_buffers.push_back({dtype, kernel_.PointCount(axes)});
    }
    const Site& site = kept_.at(id).second;
    return {Expr::Kind::kLoadRow, dtype, {}, site.position, site.buffer};
  }

  Kernel& kernel_;
  const KernelWork work_;
  const ExprId count_;
  std::map<ExprId, std::pair<StageId, Site>> kept_;
};

class Transposer {
 public:
  Transposer(Schedule& schedule, StageId owner, const SizeGuess& guess)
      : schedule_(schedule),
        kernel_(schedule.kernel),
        owner_(owner),
        guess_(guess),
        pattern_(LanePattern().Times(kernel_.stages[owner].axes.back(), schedule.Lanes(owner))) {}

  // Other stages may share a load, so the owner's get expressions of their own.
  void Run() {
    const std::vector<bool> needed = NeededWithin(kernel_, owner_);
    std::vector<ExprId> new_ids(needed.size());
    for (size_t id = 0; id < needed.size(); ++id) {
      if (!needed[id]) continue;
      Expr expr = Renumbered(kernel_.exprs[id], new_ids);
      const bool is_plain_load = expr.kind == Expr::Kind::kLoad && expr.operands.empty();
      if (const auto site = is_plain_load
                                ? Redirect({expr.target, expr.position}, expr.dtype, false)
                                : std::nullopt) {
        expr = {Expr::Kind::kLoadRow, expr.dtype, {}, site->position, site->buffer};
      }
      new_ids[id] = static_cast<ExprId>(kernel_.exprs.size());
      kernel_.exprs.push_back(std::move(expr));
    }
    RenumberUsesWithin(kernel_, owner_, new_ids);
    for (StageId child : kernel_.stages[owner_].children) {
      for (Store& store : kernel_.stages[child].stores) {
        if (store.site.in_row_buffer) continue;
        store.site =
            Redirect(store.site, kernel_.exprs[store.value].dtype, true).value_or(store.site);
      }
    }
    RemoveUnusedExprs(kernel_);
  }

 private:
  std::optional<Site> Redirect(const Site& in_memory, DType dtype, bool is_store) {
    const std::optional<AxisId> axis =
        TransposedAxis(schedule_, owner_, pattern_, in_memory.position, dtype, guess_);
    if (!axis) return std::nullopt;
    const bool is_strip = schedule_.IsStripAxis(*axis);
    const Affine along =
        Affine::OfAxis(*axis) + Affine::OfAxis(schedule_.chunk_axis, is_strip ? -1 : 0);
    const Affine index = along * pattern_.lanes() + Affine::OfAxis(schedule_.lane_axis);
    Site in_scratch{static_cast<int>(kernel_.row_buffers.size()), index * ByteSize(dtype), true};
    kernel_.row_buffers.push_back(
        {dtype, ((is_strip ? schedule_.strips->length : kernel_.extents[*axis]) + kWidestSquare) *
                    pattern_.lanes()});
    schedule_.stages[owner_].transpositions.push_back(
        {in_memory, in_scratch, *axis, dtype, is_store});
    return in_scratch;
  }

  Schedule& schedule_;
  Kernel& kernel_;
  StageId owner_;
  const SizeGuess& guess_;
  LanePattern pattern_;
};

}  // namespace

void KeepCostlyValues(Schedule& schedule, const SizeGuess& guess) {
  Kernel& kernel = schedule.kernel;
  Keeper keeper(kernel);
  std::map<std::vector<AxisId>, std::vector<StageId>> earlier;
  for (StageId id : kernel.root().children) {
    const Stage& stage = kernel.stages[id];
    const std::optional<int64_t> most = guess.Limit(kernel.PointCount(stage.axes));
    if (!stage.children.empty() || !most ||
        *most > kMaxKeptBytes / (int64_t{schedule.Lanes(kRoot)} * 4))
      continue;
    keeper.Serve(id, earlier[stage.axes]);
    earlier[stage.axes].push_back(id);
  }
  keeper.AddStores();
  RemoveUnusedExprs(kernel);
}

void InterleaveRowBuffers(Schedule& schedule) {
  Kernel& kernel = schedule.kernel;
  const int lanes = schedule.Lanes(kRoot);
  if (lanes == 1) return;
  const auto interleave = [&](int buffer, Affine& position) {
    position = position * lanes +
               Affine::OfAxis(schedule.lane_axis, ByteSize(kernel.row_buffers[buffer].dtype));
  };
  for (Expr& expr : kernel.exprs) {
    if (expr.kind == Expr::Kind::kLoadRow) interleave(expr.target, expr.position);
  }
  for (Stage& stage : kernel.stages) {
    for (Store& store : stage.stores) {
      if (store.site.in_row_buffer) interleave(store.site.buffer, store.site.position);
    }
  }
  for (RowBuffer& buffer : kernel.row_buffers) buffer.length *= lanes;
}

void AddTranspositions(Schedule& schedule, const SizeGuess& guess) {
  for (StageId id = 0; id < std::ssize(schedule.stages); ++id) {
    const StageSchedule& own = schedule.stages[id];
    const std::vector<StageId>& children = schedule.kernel.stages[id].children;
    const bool owns_lanes = id == kRoot || schedule.Lanes(kRoot) == 1;
    if (!children.empty() && owns_lanes && !own.flat && own.width > 1 && own.tile == 0)
      Transposer(schedule, id, guess).Run();
  }
}

}  // namespace smelt
