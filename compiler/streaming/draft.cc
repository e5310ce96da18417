#include "compiler/streaming/draft.h"

#include "ir/shapes/inference.h"
#include "ir/types/status.h"

namespace smelt {

NodeRef StreamDraft::Add(Op op, const NodeRefs& operands, Attributes attributes) {
  Node node{op, {}, std::move(attributes), {}, origin_};
  for (const NodeRef operand : operands) node.operands.push_back(operand.id());
  const absl::Status inferred = InferType(graph_, node, nullptr);
  Fail(inferred.ok() ? CheckSizes(node.type) : inferred);
  if (!inferred.ok()) return AddInput("", {});
  graph_.nodes.push_back(std::move(node));
  return {*this, graph_.size() - 1};
}

NodeRef StreamDraft::AddInput(const std::string& name, TensorType type) {
  graph_.nodes.push_back({OpKind::kInput, {}, {}, std::move(type), {name, origin_.line, "input"}});
  return {*this, graph_.size() - 1};
}

void StreamDraft::Fail(const absl::Status& status) {
  if (!status.ok()) status_.Update(WithContext(Describe(graph_.source, origin_), status));
}

Graph StreamDraft::Cut(std::vector<GraphInput> inputs, std::vector<GraphOutput> outputs,
                       std::vector<Guard> guards) const {
  Graph graph = graph_;
  graph.inputs = std::move(inputs);
  graph.outputs = std::move(outputs);
  graph.guards = std::move(guards);
  KeepOnly(LiveNodes(graph), graph);
  return graph;
}

}  // namespace smelt
