#include "compiler/passes/unmerge_rows.h"

#include <algorithm>
#include <optional>

#include "ir/rewrite/formula.h"
#include "ir/rewrite/rewriter.h"

namespace smelt {
namespace {

// What a matrix was before its rows were joined.
std::optional<NodeRef> Unmerged(NodeRef x) {
  if (x.op() != OpKind::kReshape || x.rank() != 2) return std::nullopt;

  const NodeRef source = x.operand(0);
  return source.rank() > 2 && source.shape().back() == x.shape().back() ? std::optional(source)
                                                                        : std::nullopt;
}

// Whether it is the same for every row.
bool IsOneRow(NodeRef x) { return x.rank() < 2 || (x.rank() == 2 && x.shape().front() == 1); }

}  // namespace

absl::StatusOr<Graph> UnmergeRows(Graph graph) {
  const auto is_merged_product = [&](const Node& node) {
    return node.op == Composite::kMatmul && node.type.rank() == 2 &&
           graph[node.operands.front()].op == OpKind::kReshape &&
           graph[node.operands.back()].type.rank() == 2;
  };
  // Any node may be the variable of a gradient.
  if (std::ranges::none_of(graph.nodes, is_merged_product) ||
      std::ranges::count(graph.nodes, Op(OpKind::kGrad), &Node::op) > 0)
    return graph;

  std::vector<bool> was_moved(graph.size());
  Rewriter rewriter(graph);
  return rewriter.Run([&](NodeId id, NodeRefs operands) {
    const Node& node = graph[id];
    const auto follows = [&](NodeId operand) {
      return was_moved[operand] && graph[operand].type.shape == node.type.shape;
    };
    const auto leader = std::ranges::find_if(node.operands, follows);
    const bool is_elementwise =
        node.op.kind() == OpKind::kElementwise && leader != node.operands.end();
    std::optional<NodeRef> source;
    if (is_merged_product(node) || is_elementwise)
      source = Unmerged(operands[is_elementwise ? leader - node.operands.begin() : 0]);
    if (!source) return rewriter.Copy(operands);

    for (size_t i = 0; i < (is_elementwise ? operands.size() : 1); ++i) {
      if (is_elementwise && IsOneRow(operands[i])) continue;
      Shape shape = source->shape();
      shape.back() = operands[i].shape().back();
      operands[i] = formula::Reshape(operands[i], shape);
    }
    was_moved[id] = true;
    return formula::Reshape(rewriter.Add(node.op, operands, node.attributes), node.type.shape);
  });
}

}  // namespace smelt
