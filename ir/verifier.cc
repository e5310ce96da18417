#include "ir/verifier.h"

#include <algorithm>
#include <vector>

#include "ir/shapes/inference.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

absl::Status VerifyNode(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  if (std::ranges::any_of(node.operands, [id](NodeId operand) { return operand >= id; })) {
    return UserError("it comes before one of its operands");
  }
  Node inferred{node.op, node.operands, node.attributes};
  SMELT_RETURN_IF_ERROR(InferType(graph, inferred, nullptr));
  if (inferred.type != node.type) {
    return UserError("its type is ", ToString(node.type), ", not ", ToString(inferred.type));
  }
  if (inferred.attributes != node.attributes) {
    return UserError("its attributes are not the canonical", ToString(inferred.attributes));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Verify(const Graph& graph) {
  const auto is_node = [&](NodeId id) { return id >= 0 && id < graph.size(); };
  std::vector<bool> listed(graph.size());
  for (const GraphInput& input : graph.inputs) {
    if (!is_node(input.node) || graph[input.node].op != OpKind::kInput || listed[input.node]) {
      return Bug("%", input.node, " is wrongly listed as an input");
    }
    listed[input.node] = true;
  }
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (listed[id]) continue;
    if (const absl::Status status = VerifyNode(graph, id); !status.ok()) {
      return Bug("%", id, ", ", Describe(graph.source, graph[id].origin), ": ", status.message());
    }
  }
  for (const GraphOutput& output : graph.outputs) {
    if (!is_node(output.node) || (output.alias && *output.alias >= graph.inputs.size())) {
      return Bug("output ", Quoted(output.name), " refers to a node or an input that is missing");
    }
  }
  return absl::OkStatus();
}

}  // namespace smelt
