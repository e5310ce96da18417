#ifndef SMELT_COMPILER_FUSION_INLINER_H_
#define SMELT_COMPILER_FUSION_INLINER_H_

#include <string>
#include <tuple>
#include <vector>

#include "compiler/fusion/homes.h"
#include "compiler/kernel/expr.h"
#include "ir/graph.h"
#include "ir/types/hash_tables.h"

namespace smelt {

// An index for each axis of a node.
using Position = std::vector<Affine>;

// Expresses a node's element by loads from the anchors below it. Views leave no trace but in the
// loads' strides, and a concat becomes a choice between loads that run only within their range.
class Inliner {
 public:
  Inliner(const Graph& graph, const Homes& homes) : graph_(graph), homes_(homes) {}

  // The element as a user of the node gets it. `position` may be that of a broadcast of the node.
  ExprId Read(NodeId id, const Position& position) { return Read(id, position, std::nullopt); }
  // The element from the node's operands, even if it is an anchor.
  ExprId Compute(NodeId id, const Position& position) {
    return Compute(id, position, std::nullopt);
  }

  // An element of the last operand of `id`, which indexes an axis of the given size.
  ExprId ReadIndex(NodeId id, const Position& position, const Dim& size,
                   std::optional<ExprId> guard = std::nullopt);

  // Counts the node among those computed here.
  void Credit(NodeId id);

  ExprList exprs;
  std::vector<NodeId> computed;
  std::vector<std::string> failures;

 private:
  // If present and false, the position is out of range and memory must not be touched.
  using Guard = std::optional<ExprId>;

  ExprId Read(NodeId id, Position position, Guard guard);
  ExprId Compute(NodeId id, const Position& position, Guard guard);
  ExprId IndexAs(DType dtype, const Affine& index);
  ExprId Reshape(const Node& node, const Position& position, Guard guard);
  ExprId Concat(const Node& node, const Position& position, Guard guard);
  ExprId Gather(NodeId id, const Position& position, Guard guard);
  ExprId OneOfFew(NodeId data, const std::vector<int64_t>& indices, Position position, Guard guard);
  ExprId Pad(const Node& node, const Position& position, Guard guard);
  ExprId Window(const Node& node, const Position& position, Guard guard);
  ExprId Scan(const Node& node, const Position& position);
  ExprId IsInterior(const Affine& index, const Dim& length);
  ExprId Not(ExprId condition);
  ExprId Both(Guard guard, ExprId condition);

  const Graph& graph_;
  const Homes& homes_;
  HashMap<std::tuple<NodeId, Position, Guard>, ExprId> known_;
};

// The byte offset of an element.
Affine Address(const Position& position, const std::vector<Dim>& strides);

}  // namespace smelt

#endif  // SMELT_COMPILER_FUSION_INLINER_H_
