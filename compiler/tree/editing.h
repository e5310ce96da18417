// What the transformations share.

#ifndef SMELT_COMPILER_TREE_EDITING_H_
#define SMELT_COMPILER_TREE_EDITING_H_

#include <utility>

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

// Runs the first phase's body once for each piece of an axis. Returns the axis that counts them.
AxisId ForEachPiece(Schedule& schedule, Cut cut, AxisId axis, const Dim& length, const Dim& count);

// Replaces the root's loops at the top of `body` by a Grid, and returns its axis.
AxisId MakeGrid(Schedule& schedule, Body& body, int64_t piece);

}  // namespace smelt::tree

#endif  // SMELT_COMPILER_TREE_EDITING_H_
