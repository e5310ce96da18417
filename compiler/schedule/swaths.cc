#include "compiler/schedule/swaths.h"

#include <algorithm>

#include "compiler/kernel/axis_order.h"
#include "compiler/schedule/stages.h"
#include "compiler/schedule/transform.h"

namespace smelt {
namespace {

// The reduced axis along which every load from the buffer can be transposed.
std::optional<AxisId> AxisOfSwaths(const Choices& choices, int buffer) {
  const Kernel& kernel = choices.kernel;
  const AxisId across = kernel.stages[choices.Lanes(kLeaf) > 1 ? kLeaf : kRoot].axes.back();
  for (const AxisId axis : kernel.stages[kLeaf].axes) {
    const auto is_gathered = [&](const Expr& load) {
      return load.kind == Expr::Kind::kLoad && load.target == buffer &&
             !tree::SuitsSwaths(load, axis, across);
    };
    const auto is_transposed = [&](ExprId id) {
      return tree::SuitsSwaths(kernel.exprs[id], axis, across);
    };
    if (axis != across && std::ranges::none_of(kernel.exprs, is_gathered) &&
        std::ranges::any_of(choices.work.stages[kLeaf].exprs, is_transposed))
      return axis;
  }
  return std::nullopt;
}

// Whether a block or a chunk may end within a square, along the axis that has the leaf's lanes.
bool CutsSquares(const Choices& choices) {
  const AxisId across = choices.kernel.stages[kLeaf].axes.back();
  tree::Blocks cuts = choices.stages[kLeaf].blocks;
  if (choices.chunks) cuts.emplace_back(choices.chunks->axis, choices.chunks->chunks.length);
  return choices.Lanes(kLeaf) > 1 && std::ranges::any_of(cuts, [&](const auto& cut) {
           return cut.first == across && !IsMultiple(cut.second, tree::kWidestSquare);
         });
}

// They are whole blocks, and shorter where each point stands for much.
tree::Swaths SwathsAlong(const Choices& choices, AxisId axis) {
  const Kernel& kernel = choices.kernel;
  const tree::Blocks& blocks = choices.stages[kLeaf].blocks;
  const auto block = std::ranges::find(blocks, axis, &std::pair<AxisId, Dim>::first);
  tree::Swaths swaths = {axis, kernel.extents[axis]};
  if (block != blocks.end()) {
    const std::vector<AxisId>& axes = kernel.stages[kLeaf].axes;
    const Dim bytes =
        kernel.PointCount(std::vector(std::ranges::find(axes, axis) + 1, axes.end())) *
        choices.Lanes(kRoot) * choices.work.stages[kLeaf].widest_bytes;
    const Dim wanted = Max(tuning::kLeastSwathLength,
                           Min(tuning::kSwathLength, tuning::kMaxTransposedBytes / Max(1, bytes)));
    swaths.length = CeilDiv(wanted, block->second) * block->second;
  }
  const bool is_cut_anywhere = choices.chunks && choices.chunks->axis == axis &&
                               !IsMultiple(choices.chunks->chunks.length, tree::kWidestSquare);
  swaths.ends_anywhere =
      is_cut_anywhere || (block != blocks.end() && !IsMultiple(swaths.length, tree::kWidestSquare));
  return swaths;
}

// All are positive where the swaths stay in cache, and chunks leave them a fair part of each line.
std::vector<Dim> Conditions(const Choices& choices, const tree::Schedule& schedule) {
  Dim bytes = 0;
  for (const RowBuffer& row : schedule.kernel.row_buffers)
    bytes += row.length * ByteSize(row.dtype);
  std::vector<Dim> conditions = {tuning::kMostSwathBytes + 1 - bytes};
  if (choices.chunks && choices.chunks->axis == choices.stages[kLeaf].swaths->axis) {
    const tree::Chunks& chunks = choices.chunks->chunks;
    conditions.push_back(Max(chunks.length + 1 - (tree::kWidestSquare / 2), 2 - chunks.count));
  }
  return conditions;
}

}  // namespace

std::optional<tree::Schedule> ScheduleSwaths(Kernel kernel, const Order& order,
                                             const SizeGuess& guess, const Machine& machine,
                                             int buffer) {
  if (kernel.stages.size() != 2 || kernel.HasColumnReductions() || !kernel.row_buffers.empty() ||
      !kernel.stages[kLeaf].stores.empty() || !order.stages[kLeaf])
    return std::nullopt;
  const StageOrder& own = *order.stages[kLeaf];
  const bool rows_have_lanes = !own.flat && own.strands == 1;
  CollapseAxes(kernel, kRoot);
  SortAxes(kernel, kRoot, guess);
  if (rows_have_lanes && kernel.root().axes.empty()) return std::nullopt;
  // The lanes need a long axis, and it need not be near in memory.
  if (rows_have_lanes) {
    std::ranges::stable_sort(kernel.stages[kRoot].axes, {}, [&](AxisId axis) {
      return std::min(guess(kernel.extents[axis]), tuning::kWideSide);
    });
  }

  Choices choices(kernel, std::nullopt, guess, machine);
  const int lanes = machine.vector_bytes / std::max(choices.work.stages[kLeaf].widest_bytes, 4);
  if (rows_have_lanes) choices.stages[kRoot].lanes = {.width = lanes, .tail_width = lanes};
  choices.stages[kLeaf] = {.lanes = own.lanes(),
                           .strands = own.strands,
                           .blocks = own.blocks,
                           .total_strands = own.total_strands};
  choices.chunks = ChunksOf(order, choices);
  const std::optional<AxisId> axis = AxisOfSwaths(choices, buffer);
  if (!axis || CutsSquares(choices)) return std::nullopt;
  choices.stages[kLeaf].swaths = SwathsAlong(choices, *axis);

  tree::Schedule schedule = Transform(choices);
  schedule.conditions = Conditions(choices, schedule);
  return (0 - schedule.condition()).IsNonNegative() ? std::nullopt
                                                    : std::optional(std::move(schedule));
}

}  // namespace smelt
