#include "compiler/tree/editing.h"

#include <algorithm>
#include <vector>

#include "compiler/kernel/variation.h"
#include "compiler/tree/search.h"

namespace smelt::tree {

void Reindex(Body& body, int accumulator, const Affine& index) {
  for (Node& node : body) {
    for (Slot* slot : SlotsOf(node)) {
      if (slot->accumulator == accumulator) slot->index = index;
    }
    Reindex(node.body, accumulator, index);
  }
}

void LoadFromScratch(Kernel& kernel, StageId stage,
                     absl::FunctionRef<std::optional<Site>(ExprId)> site_of) {
  ChangeExprsWithin(kernel, stage, [&](ExprId id, Expr& expr) {
    const std::optional<Site> site = site_of(id);
    if (!site) return;
    Expr load = LoadFrom(*site, expr.dtype);
    if (expr.is_load()) load.operands = expr.operands;
    expr = std::move(load);
  });
}

AxisId ForEachPiece(Schedule& schedule, Body& body, Cut cut, AxisId axis, const Dim& length,
                    const Dim& count) {
  const AxisId number = schedule.AddAxis(count);
  Wrap(body, Piece{cut, axis, length, number});
  Wrap(body, Steps{number});
  return number;
}

int64_t MostPoints(const Schedule& schedule, const Node& pieces) {
  const Pieces& own = *pieces.As<Pieces>();
  int64_t most = std::min(*own.length.constant(),
                          schedule.kernel.extents[own.axis].constant().value_or(INT64_MAX));
  for (const Node* node : AllOf<Piece>(schedule.phases.front().body)) {
    const Piece& piece = *node->As<Piece>();
    if (piece.axis == own.axis) most = std::min(most, piece.length.constant().value_or(most));
  }
  return std::max<int64_t>(most, 1);
}

AxisId MakeGrid(Schedule& schedule, Body& body, int64_t piece) {
  // Each of these holds one loop and nothing else.
  std::vector<Body*> nest;
  for (Body* at = &body; at->size() == 1 && at->front().stage == kRoot; at = &at->front().body) {
    const Node& node = at->front();
    if (node.As<Piece>() != nullptr) continue;
    if (node.As<Steps>() != nullptr || node.As<Pieces>() != nullptr) nest.push_back(at);
    if (node.As<Steps>() == nullptr) break;
  }
  if (nest.empty()) return schedule.AddAxis(1);

  const Node& innermost = nest.back()->front();
  const auto* steps = innermost.As<Steps>();
  Grid grid{
      .inner = steps != nullptr ? steps->axis : innermost.As<Pieces>()->axis,
      .piece = std::max(
          piece, steps != nullptr ? steps->width : *innermost.As<Pieces>()->length.constant())};
  nest.pop_back();
  for (; !nest.empty(); nest.pop_back()) {
    Body& holder = *nest.back();
    const Steps outer = *holder.front().As<Steps>();
    if (outer.width > 1) continue;
    grid.outer.insert(grid.outer.begin(), outer.axis);
    holder = std::exchange(holder.front().body, {});
  }
  const Kernel& kernel = schedule.kernel;
  grid.axis = schedule.AddAxis(kernel.PointCount(grid.outer) *
                               CeilDiv(kernel.extents[grid.inner], grid.piece));
  Wrap(body, grid);
  return grid.axis;
}

}  // namespace smelt::tree
