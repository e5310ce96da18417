#ifndef SMELT_FRONTENDS_ONNX_EMITTER_H_
#define SMELT_FRONTENDS_ONNX_EMITTER_H_

#include <exception>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "frontends/onnx/broadcasts.h"
#include "frontends/onnx/known_values.h"
#include "ir/graph_builder.h"
#include "ir/rewrite/node_ref.h"

namespace smelt::onnx_import {

// Thrown when a node cannot be added, since the formula around it relies on its shape. The
// emitter's status says why.
struct Refused : std::exception {};

// Builds the graph that a model becomes, and knows the elements of its small nodes.
class Emitter final : public NodeMaker {
 public:
  Emitter(std::string name, std::string source, const Limits& limits, Broadcasts broadcasts)
      : builder_(std::move(name), std::move(source), "", limits),
        broadcasts_(std::move(broadcasts)) {}

  // New nodes and errors are put down to this part of the model.
  void SetOrigin(Origin origin) { origin_ = std::move(origin); }

  // Elementwise ops and matmul broadcast as in ONNX.
  NodeRef Add(Op op, const NodeRefs& operands, Attributes attributes = {}) override;
  void Fail(const absl::Status& status) override;
  const Graph& graph() const override { return builder_.graph(); }
  // The first error.
  const absl::Status& status() const { return status_; }

  absl::StatusOr<NodeRef> AddInput(const std::string& name, TensorType type);

  Shape Broadcast(const Shape& a, const Shape& b);
  // Repeats `x` along its symbolic axes that may be 1 where `shape` is not.
  NodeRef Stretched(NodeRef x, const Shape& shape);
  const Broadcasts& broadcasts() const { return broadcasts_; }

  // The elements of a node that decides a shape. The error says which inputs to fix.
  absl::StatusOr<std::vector<KnownElement>> Require(NodeRef node) const;
  const KnownValue& Known(NodeRef node) const { return known_[node.id()]; }

  // The graph with these outputs, and no node that they do not need.
  absl::StatusOr<Graph> Finish(const std::vector<std::pair<std::string, NodeRef>>& outputs) &&;

 private:
  // On all axes but the last `kept`.
  NodeRefs Aligned(NodeRefs operands, int kept);

  NodeRef Record(NodeId id);

  GraphBuilder builder_;
  Broadcasts broadcasts_;
  Origin origin_;
  absl::Status status_;
  std::vector<KnownValue> known_;
  int64_t known_bytes_ = 0;
};

}  // namespace smelt::onnx_import

#endif  // SMELT_FRONTENDS_ONNX_EMITTER_H_
