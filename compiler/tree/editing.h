// What the transformations share.

#ifndef SMELT_COMPILER_TREE_EDITING_H_
#define SMELT_COMPILER_TREE_EDITING_H_

#include <utility>

#include "absl/functional/function_ref.h"
#include "compiler/tree/tree.h"

namespace smelt::tree {

// Puts a new node in the place of `node`, with that as its body.
inline void Wrap(Node& node, Action action) {
  Node outer{std::move(action), node.stage};
  outer.body.push_back(std::move(node));
  node = std::move(outer);
}

// The same for a whole body.
inline void Wrap(Body& body, Action action, StageId stage = kRoot) {
  Node outer{std::move(action), stage, std::exchange(body, {})};
  body.push_back(std::move(outer));
}

// Gives a new index to each slot of the accumulator.
void Reindex(Body& body, int accumulator, const Affine& index);

// Those of a stage's expressions for which `site_of` gives a site become loads from there. A load
// keeps its guard, since a transposition skips what that rules out.
void LoadFromScratch(Kernel& kernel, StageId stage,
                     absl::FunctionRef<std::optional<Site>(ExprId)> site_of);

// Runs `body` once for each piece of an axis. Returns the axis that counts them.
AxisId ForEachPiece(Schedule& schedule, Body& body, Cut cut, AxisId axis, const Dim& length,
                    const Dim& count);

// The index of `axis`, counted from the start of its piece.
inline Affine Within(AxisId axis, AxisId start) {
  return Affine::OfAxis(axis) + Affine::OfAxis(start, -1);
}

// The same within a node's Pieces, which must have a start.
inline Affine Within(AxisId axis, const Node& pieces) {
  return Within(axis, *pieces.As<Pieces>()->start);
}

inline int64_t RoundUp(int64_t value, int64_t step) { return (value + step - 1) / step * step; }

// The most points in one of a node's Pieces, which must have a static length.
int64_t MostPoints(const Schedule& schedule, const Node& pieces);

// Replaces the root's loops at the top of `body` by a Grid, and returns its axis.
AxisId MakeGrid(Schedule& schedule, Body& body, int64_t piece);

}  // namespace smelt::tree

#endif  // SMELT_COMPILER_TREE_EDITING_H_
