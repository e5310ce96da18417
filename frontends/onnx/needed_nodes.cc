#include "frontends/onnx/needed_nodes.h"

#include "frontends/json/node_order.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt::onnx_import {
namespace {

void AddUsedNames(const onnx::NodeProto& node, std::vector<std::string>& names) {
  names.insert(names.end(), node.input().begin(), node.input().end());
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    for (const onnx::NodeProto& inner : attribute.g().node()) AddUsedNames(inner, names);
    for (const onnx::ValueInfoProto& output : attribute.g().output())
      names.push_back(output.name());
  }
}

}  // namespace

absl::StatusOr<Needed> FindNeeded(const Nodes& nodes, absl::Span<const std::string> outputs) {
  HashMap<absl::string_view, int> givers;
  for (int i = 0; i < nodes.size(); ++i) {
    for (const std::string& name : nodes[i].output()) {
      if (!name.empty() && !givers.try_emplace(name, i).second)
        return UserError("the value ", Quoted(name), " is defined twice");
    }
  }
  const auto givers_of = [&](absl::Span<const std::string> names) {
    std::vector<int> found;
    for (const std::string& name : names) {
      if (const auto giver = givers.find(name); giver != givers.end())
        found.push_back(giver->second);
    }
    return found;
  };
  std::vector<std::vector<std::string>> used_names(nodes.size());
  std::vector<std::vector<int>> uses;
  for (int i = 0; i < nodes.size(); ++i) {
    AddUsedNames(nodes[i], used_names[i]);
    uses.push_back(givers_of(used_names[i]));
  }

  const std::vector<bool> is_needed = ReachedFrom(givers_of(outputs), uses);
  const NodeOrder order = OrderNodes(uses);
  for (const std::vector<int>& cycle : order.cycles) {
    if (is_needed[cycle.front()])
      return UserError("node ", Quoted(NameOf(nodes[cycle.front()])), " uses its own result");
  }
  Needed needed{.names = {outputs.begin(), outputs.end()}};
  for (const int i : order.nodes) {
    if (!is_needed[i]) continue;
    needed.nodes.push_back(&nodes[i]);
    needed.names.insert(used_names[i].begin(), used_names[i].end());
  }
  return needed;
}

std::vector<std::string> OutputNames(const onnx::GraphProto& graph) {
  std::vector<std::string> names;
  for (const onnx::ValueInfoProto& output : graph.output()) names.push_back(output.name());
  return names;
}

std::string NameOf(const onnx::NodeProto& node) {
  if (!node.name().empty()) return node.name();
  return node.output().empty() || node.output(0).empty() ? node.op_type() : node.output(0);
}

}  // namespace smelt::onnx_import
