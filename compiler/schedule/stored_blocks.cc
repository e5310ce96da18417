#include "compiler/schedule/stored_blocks.h"

#include <algorithm>
#include <functional>

#include "compiler/schedule/transform.h"

namespace smelt {
namespace {

// An index counts from the start of its block, which a stored state forgets.
bool HasStorableBlocks(const Kernel& kernel) {
  const auto has_index = [](const Reduction& own) { return !own.index.axes.empty(); };
  return kernel.stages.size() == 2 && kernel.IsSingleSweep() &&
         kernel.stages[kLeaf].stores.empty() && std::ranges::none_of(kernel.reductions, has_index);
}

std::vector<const Expr*> LoadsOfLeaf(const Choices& choices) {
  std::vector<const Expr*> loads;
  for (const ExprId id : choices.work.stages[kLeaf].exprs) {
    if (choices.kernel.exprs[id].kind == Expr::Kind::kLoad)
      loads.push_back(&choices.kernel.exprs[id]);
  }
  return loads;
}

// The axis along which the buffer is contiguous, if no load would have to gather along it.
std::optional<AxisId> ContiguousAxis(const Choices& choices, int buffer) {
  const std::vector<const Expr*> loads = LoadsOfLeaf(choices);
  const auto own = std::ranges::find(loads, buffer, &Expr::target);
  if (own == loads.end()) return std::nullopt;
  for (const auto& [axis, stride] : (*own)->position.axes) {
    const auto runs_along = [&, axis = axis](const Expr* load) {
      const double bytes = choices.guess(load->position.Stride(axis));
      return load->position.loaded.empty() && (bytes == 0 || bytes == ByteSize(load->dtype));
    };
    if (stride == ByteSize((*own)->dtype) && std::ranges::all_of(loads, runs_along)) return axis;
  }
  return std::nullopt;
}

class StoredBlockChooser {
 public:
  StoredBlockChooser(const Choices& choices, const StageOrder& order, AxisId across)
      : choices_(choices),
        kernel_(choices.kernel),
        work_(choices.work.stages[kLeaf]),
        order_(order),
        across_(across) {}

  // All are positive where it applies.
  std::vector<Dim> Conditions() const {
    if (std::ranges::none_of(kernel_.stages[kLeaf].axes,
                             [&](AxisId axis) { return IsWithinBlock(axis); }))
      return {0};
    Dim points = 1;
    for (const AxisId axis : kernel_.stages[kLeaf].axes) {
      if (IsWithinBlock(axis)) points *= Min(kernel_.extents[axis], MostInBlock(axis));
    }
    std::vector<Dim> conditions = {
        points + 1 - (choices_.machine.thresholds.points_per_stored_part * StateParts())};
    if (IsReduced(across_)) conditions.push_back(2 - MostInBlock(across_));
    return conditions;
  }

  tree::StoredBlocks Choose() const {
    tree::StoredBlocks stored{Loops(),
                              choices_.machine.vector_bytes / std::max(work_.widest_bytes, 4)};
    const Thresholds& thresholds = choices_.machine.thresholds;
    const Dim run = CeilDiv(thresholds.stored_tile_lanes, stored.width) * stored.width;
    // The loops outside a block need no tile.
    const auto block =
        std::ranges::find_if(stored.loops, [&](AxisId axis) { return IsWithinBlock(axis); });
    Dim left = run;
    for (auto axis = stored.loops.end(); axis-- != stored.loops.begin();) {
      if (IsWithinBlock(*axis)) continue;
      stored.tiles[*axis] = axis < block ? 1 : left;
      left = Max(1, left / Max(1, kernel_.extents[*axis]));
    }
    const AxisId stepping =
        choices_.LoopAxes(kLeaf).empty() ? across_ : choices_.LoopAxes(kLeaf).back();
    if (order_.strands == 1 && IsWithinBlock(stepping))
      stored.sheaves = {stepping, std::min(tuning::kSheafRowsPerPart, thresholds.sheaf_rows)};
    for (const Expr* load : LoadsOfLeaf(choices_)) {
      if (!load->operands.empty() || !load->position.Uses(across_)) continue;
      const int bytes = ByteSize(load->dtype);
      const Dim runs_ahead =
          CeilDiv(tuning::kDistanceOverRuns / bytes, Max(1, Min(run, kernel_.extents[across_])));
      const AxisId outer = stored.loops.end()[-2];
      stored.prefetches.push_back(
          {load->target, load->position, bytes,
           load->position.Stride(outer) *
               (stored.sheaves && outer == stepping ? stored.sheaves->second : runs_ahead)});
    }
    return stored;
  }

 private:
  int64_t StateParts() const { return int64_t{work_.state_parts} * choices_.Lanes(kLeaf); }

  bool IsReduced(AxisId axis) const {
    return std::ranges::count(kernel_.stages[kLeaf].axes, axis) > 0;
  }

  Dim MostInBlock(AxisId axis) const {
    const auto block = std::ranges::find(order_.blocks, axis, &std::pair<AxisId, Dim>::first);
    return block != order_.blocks.end() ? block->second : kernel_.extents[axis];
  }

  bool IsWithinBlock(AxisId axis) const {
    return IsReduced(axis) && axis != across_ && MostInBlock(axis) != 1;
  }

  // In the order of memory, as far as the order within a block allows.
  std::vector<AxisId> Loops() const {
    std::vector<AxisId> loops = kernel_.root().axes;
    std::vector<AxisId> within;
    for (const AxisId axis : kernel_.stages[kLeaf].axes) {
      loops.push_back(axis);
      if (IsWithinBlock(axis) && !IsFlat(axis)) within.push_back(axis);
    }
    const std::vector<double> distances = MemoryDistances(kernel_, choices_.guess);
    std::ranges::stable_sort(loops, std::greater<>(),
                             [&](AxisId axis) { return axis == across_ ? -1 : distances[axis]; });
    auto next = within.begin();
    for (AxisId& axis : loops) {
      if (IsWithinBlock(axis) && !IsFlat(axis)) axis = *next++;
    }
    return loops;
  }

  // Each of its points has strands of its own.
  bool IsFlat(AxisId axis) const {
    return order_.flat && axis == kernel_.stages[kLeaf].axes.back();
  }

  const Choices& choices_;
  const Kernel& kernel_;
  const StageWork& work_;
  const StageOrder& order_;
  AxisId across_;
};

}  // namespace

std::optional<tree::Schedule> ScheduleStoredBlocks(Choices choices, const Order& order,
                                                   int buffer) {
  const Kernel& kernel = choices.kernel;
  if (!HasStorableBlocks(kernel) || !order.stages[kLeaf]) return std::nullopt;
  const std::optional<AxisId> across = ContiguousAxis(choices, buffer);
  if (!across || *across == kernel.stages[kLeaf].axes.back()) return std::nullopt;
  const StageOrder& own = *order.stages[kLeaf];
  choices.stages[kLeaf] = {own.lanes(), own.strands, own.blocks, own.total_strands};
  choices.chunks = order.chunks;
  const StoredBlockChooser chooser(choices, own, *across);
  const std::vector<Dim> conditions = chooser.Conditions();
  if (std::ranges::any_of(conditions, [](const Dim& one) { return (0 - one).IsNonNegative(); }))
    return std::nullopt;

  const tree::StoredBlocks stored = chooser.Choose();
  if (choices.Lanes(kLeaf) == 1 && !kernel.root().axes.empty())
    choices.stages[kRoot].lanes = {.width = stored.width, .tail_width = stored.width};
  tree::Schedule schedule = TransformWithStoredBlocks(choices, stored);
  schedule.conditions = conditions;
  return schedule;
}

}  // namespace smelt
