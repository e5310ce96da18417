#include "ir/interpreter/interpreter.h"

#include <utility>

#include "ir/composites/expand.h"
#include "ir/derivatives/differentiate.h"
#include "ir/derivatives/reduce_grad.h"
#include "ir/interpreter/evaluate.h"
#include "ir/types/status.h"

namespace smelt {
namespace {

// For each node, the last that reads it; past the end for an output.
std::vector<NodeId> LastUsers(const Graph& graph, const std::vector<bool>& needed) {
  std::vector<NodeId> last_users(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!needed[id]) continue;
    for (const NodeId operand : graph[id].operands) last_users[operand] = id;
  }
  for (const GraphOutput& output : graph.outputs) last_users[output.node] = graph.size();
  return last_users;
}

// Fills in the outputs' values, given the inputs'. Others are let go as soon as they can be.
absl::Status EvaluateNodes(const Graph& graph, const SymbolValues& symbols,
                           std::vector<Tensor>& values) {
  const std::vector<bool> needed = NeededNodes(graph);
  const std::vector<NodeId> last_users = LastUsers(graph, needed);
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (!needed[id] || node.op == OpKind::kInput) continue;
    std::vector<Tensor> operands;
    for (const NodeId operand : node.operands) operands.push_back(values[operand]);
    absl::StatusOr<Tensor> value = EvaluateNode(graph, node, operands, symbols);
    if (!value.ok()) return WithContext(Describe(graph.source, node.origin), value.status());
    values[id] = *std::move(value);
    for (const NodeId operand : node.operands) {
      if (last_users[operand] == id) values[operand] = {};
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Graph> ToPrimitives(const Graph& graph) {
  SMELT_ASSIGN_OR_RETURN(const Graph expanded, ExpandComposites(graph));
  SMELT_ASSIGN_OR_RETURN(const Graph differentiated, Differentiate(expanded));
  return LowerReduceGrads(differentiated);
}

absl::StatusOr<std::vector<Tensor>> Interpret(const Graph& graph,
                                              absl::Span<const TensorView> inputs) {
  SymbolValues symbols;
  SMELT_RETURN_IF_ERROR(symbols.Bind(SignatureOf(graph), inputs));
  SMELT_ASSIGN_OR_RETURN(const Graph primitives, ToPrimitives(graph));
  std::vector<Tensor> values(primitives.size());
  for (int i = 0; i < inputs.size(); ++i) values[primitives.inputs[i].node] = {inputs[i]};
  SMELT_RETURN_IF_ERROR(EvaluateNodes(primitives, symbols, values));

  // Always copies: a value may be a view of an input, a constant or another output.
  std::vector<Tensor> outputs;
  for (const GraphOutput& output : primitives.outputs) {
    const Tensor& value = values[output.node];
    absl::StatusOr<Tensor> copy = Tensor::Allocate(value.dtype, value.shape, output.layout);
    if (!copy.ok()) {
      return WithContext(Describe(graph.source, primitives[output.node].origin), copy.status());
    }
    CopyElements(value, *copy);
    outputs.push_back(*std::move(copy));
  }
  return outputs;
}

}  // namespace smelt
