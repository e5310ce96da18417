#ifndef SMELT_IR_INTERPRETER_IN_ORDER_H_
#define SMELT_IR_INTERPRETER_IN_ORDER_H_

#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "ir/types/status.h"

namespace smelt {

// Fills in the outputs' values, given the inputs'. `evaluate(id, operands)` gives a StatusOr of one
// node's. Values are let go as soon as they can be, and an error gets the node's name.
template <typename Value, typename Evaluate>
absl::Status EvaluateInOrder(const Graph& graph, std::vector<Value>& values, Evaluate evaluate) {
  const std::vector<bool> needed = NeededNodes(graph);
  std::vector<NodeId> last_users(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!needed[id]) continue;
    for (const NodeId operand : graph[id].operands) last_users[operand] = id;
  }
  for (const GraphOutput& output : graph.outputs) last_users[output.node] = graph.size();

  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (!needed[id] || node.op == OpKind::kInput) continue;
    std::vector<Value> operands;
    for (const NodeId operand : node.operands) operands.push_back(values[operand]);
    absl::StatusOr<Value> value = evaluate(id, operands);
    if (!value.ok()) return WithContext(Describe(graph.source, node.origin), value.status());
    values[id] = *std::move(value);
    for (const NodeId operand : node.operands) {
      if (last_users[operand] == id) values[operand] = {};
    }
  }
  return absl::OkStatus();
}

}  // namespace smelt

#endif  // SMELT_IR_INTERPRETER_IN_ORDER_H_
