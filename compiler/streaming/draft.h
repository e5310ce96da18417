#ifndef SMELT_COMPILER_STREAMING_DRAFT_H_
#define SMELT_COMPILER_STREAMING_DRAFT_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "ir/rewrite/node_ref.h"

namespace smelt {

// Nodes from which several graphs are then cut. Like a Rewriter, it adds no guards.
class StreamDraft final : public NodeMaker {
 public:
  explicit StreamDraft(const Graph& source)
      : graph_{.name = source.name,
               .source = source.source,
               .limits = source.limits,
               .typical_sizes = source.typical_sizes} {}

  // New nodes and errors are put down to this node of the user's.
  void SetOrigin(const Origin& origin) { origin_ = {origin.name, origin.line, origin.op}; }

  NodeRef Add(Op op, const NodeRefs& operands, Attributes attributes = {}) override;
  NodeRef AddInput(const std::string& name, TensorType type);
  void Fail(const absl::Status& status) override;
  const Graph& graph() const override { return graph_; }
  const absl::Status& status() const { return status_; }

  // The outputs must need no other input.
  Graph Cut(std::vector<GraphInput> inputs, std::vector<GraphOutput> outputs,
            std::vector<Guard> guards) const;

 private:
  Graph graph_;
  Origin origin_;
  absl::Status status_;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_STREAMING_DRAFT_H_
