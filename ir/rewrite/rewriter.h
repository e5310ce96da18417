#ifndef SMELT_IR_REWRITE_REWRITER_H_
#define SMELT_IR_REWRITE_REWRITER_H_

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "ir/rewrite/node_ref.h"

namespace smelt {

// Makes a graph from another, node by node. It adds no guards: those of the source must cover what
// a rule emits. So here an extreme of an empty group is no error, and gives the identity.
class Rewriter final : public NodeMaker {
 public:
  // Gives the node that stands for `id`, a node of the source whose operands became `operands`.
  using Rule = absl::FunctionRef<NodeRef(NodeId id, const NodeRefs& operands)>;

  // With kShare, adding a node that equals an earlier one gives that one.
  enum class EqualNodes : uint8_t { kKeepApart, kShare };

  explicit Rewriter(const Graph& source, EqualNodes equal_nodes = EqualNodes::kKeepApart)
      : source_(source), equal_nodes_(equal_nodes) {}

  // Applies `rule`, once, to the inputs and to every node that an output depends on. The result
  // has no dead node. The names of the nodes that vanished are in their heirs' Origin::absorbed.
  absl::StatusOr<Graph> Run(Rule rule);

  // New nodes have the origin of the node that the rule is at.
  NodeRef Add(Op op, const NodeRefs& operands, Attributes attributes = {}) override;
  NodeRef AddInput(TensorType type);
  // The node that the rule is at, on new operands.
  NodeRef Copy(const NodeRefs& operands);

  // `result` itself if the rule has just added it last, otherwise a new node of equal value.
  // Until gradients are taken each node needs an identity of its own, as it may be a variable.
  NodeRef Distinct(NodeRef result);

  // Makes Run fail, naming the node that the rule is at.
  void Fail(const absl::Status& status) override;

  bool has_failed() const { return !status_.ok(); }
  // Counts work, in nodes, against the limit on growth. New nodes count by themselves.
  void Spend(int64_t nodes);

  // What a node of the source became, if the rule has been there.
  bool HasImage(NodeId id) const { return images_[id] >= 0; }
  NodeRef Image(NodeId id) { return {*this, images_[id]}; }
  const Graph& graph() const override { return graph_; }

 private:
  NodeRef Append(Node node);
  NodeRef FindOrAppend(Node node);
  void HandDownNames(const std::vector<bool>& live);

  const Graph& source_;
  const EqualNodes equal_nodes_;
  Graph graph_;
  absl::Status status_;
  NodeId current_ = 0;
  // In nodes: what has been spent, and what the source so far entitles it to.
  int64_t spent_ = 0;
  int64_t earned_ = 0;
  // For each node of the source; -1 if it is dead.
  std::vector<NodeId> images_;
  // For each new node, the node of the source that it was made for.
  std::vector<NodeId> makers_;
  // The new nodes that may be shared, by their hashes.
  std::unordered_multimap<size_t, NodeId> shareable_;
};

}  // namespace smelt

#endif  // SMELT_IR_REWRITE_REWRITER_H_
