#include "frontends/named_builder.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "frontends/json/graph_reader.h"
#include "frontends/json/node_reader.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

using Kind = Json::Kind;

absl::StatusOr<Json> OperandJson(const NamedBuilder::Operand& operand) {
  const char* end = operand.text.data() + operand.text.size();
  double value = 0;
  if (operand.is_number &&
      std::from_chars(operand.text.data(), end, value) != std::from_chars_result{end, {}})
    return UserError("expected a number; found ", Quoted(operand.text));
  return Json{operand.is_number ? Kind::kNumber : Kind::kString, 0, operand.text};
}

// Attributes stand on no line of any file.
void ForgetLines(Json& json) {
  json.line = 0;
  for (Json& item : json.items) ForgetLines(item);
}

absl::StatusOr<Json> NodeJson(const std::string& op,
                              const std::vector<NamedBuilder::Operand>& operands,
                              absl::string_view attributes, const Limits& limits) {
  SMELT_ASSIGN_OR_RETURN(Json node,
                         ParseJson(attributes.empty() ? "{}" : attributes, "attributes", limits));
  if (!node.is(Kind::kObject)) return UserError("expected a JSON object of attributes");
  for (const absl::string_view key : {"name", "op", "inputs"}) {
    if (node.Find(key) != nullptr) return UserError(Quoted(key), " is not an attribute");
  }
  ForgetLines(node);
  Json inputs = {Kind::kList};
  for (const NamedBuilder::Operand& operand : operands) {
    SMELT_ASSIGN_OR_RETURN(inputs.items.emplace_back(), OperandJson(operand));
  }
  node.items.insert(node.items.begin(), {{Kind::kString, 0, "op"},
                                         {Kind::kString, 0, op},
                                         {Kind::kString, 0, "inputs"},
                                         std::move(inputs)});
  return node;
}

}  // namespace

NamedBuilder::NamedBuilder(Graph graph) : builder_(std::move(graph)) {
  for (NodeId id = 0; id < this->graph().size(); ++id) {
    const std::string& name = this->graph()[id].origin.name;
    if (!name.empty()) nodes_[name] = id;
  }
  for (const GraphOutput& output : this->graph().outputs) outputs_.insert(output.node);
}

absl::Status NamedBuilder::AddInput(const std::string& name, TensorType type, Layout layout) {
  SMELT_RETURN_IF_ERROR(CheckNewName(name));
  return Record(name, builder_.AddInput({.name = name}, std::move(type), layout));
}

absl::Status NamedBuilder::AddConstant(const std::string& name, Tensor value) {
  SMELT_RETURN_IF_ERROR(CheckNewName(name));
  return Record(name, builder_.Add(OpKind::kConstant, {}, {{Attr::kValue, std::move(value)}},
                                   {.name = name}));
}

absl::Status NamedBuilder::AddNode(const std::string& name, const std::string& op,
                                   const std::vector<Operand>& operands,
                                   absl::string_view attributes) {
  SMELT_RETURN_IF_ERROR(CheckNewName(name));
  const std::string subject = Describe("", {.name = name, .op = op});
  const absl::StatusOr<Json> node = NodeJson(op, operands, attributes, graph().limits);
  if (!node.ok()) return WithContext(subject, node.status());
  for (const Json* used : NamesUsedBy(*node)) {
    SMELT_RETURN_IF_ERROR(WithContext(subject, Find(used->text).status()));
  }
  const auto find = [this](const Json& used) { return nodes_.at(used.text); };
  const auto read_subgraph = [this](const Json& json, const Place& place) {
    return ReadSubgraph(json, place, graph().limits);
  };
  const SymbolValues no_sizes;
  const Json* metadata = node->Find("metadata");
  return Record(
      name,
      ReadNode(*node, {.name = name, .metadata = metadata != nullptr ? ToString(*metadata) : ""},
               Place("", subject), {builder_, no_sizes, find, read_subgraph}));
}

absl::Status NamedBuilder::AddOutput(const std::string& name, Layout layout,
                                     const std::optional<std::string>& alias) {
  GraphOutput output = {.name = name, .layout = layout};
  SMELT_ASSIGN_OR_RETURN(output.node, Find(name));
  const NodeId node = output.node;
  if (outputs_.contains(node)) {
    return UserError(Quoted(name), " is already an output");
  }
  if (alias) {
    SMELT_ASSIGN_OR_RETURN(const NodeId input, Find(*alias));
    output.alias =
        std::ranges::find(graph().inputs, input, &GraphInput::node) - graph().inputs.begin();
  }
  SMELT_RETURN_IF_ERROR(builder_.AddOutput(std::move(output)));
  outputs_.insert(node);
  return absl::OkStatus();
}

absl::Status NamedBuilder::CheckNewName(const std::string& name) const {
  if (name.empty()) return UserError("a name must not be empty");
  if (nodes_.contains(name)) return UserError("the name ", Quoted(name), " is already used");
  // A file could not hold any other.
  const absl::StatusOr<Json> written = ParseJson(JsonString(name), "");
  if (written.ok() && written->text == name) return absl::OkStatus();
  return UserError("the name ", Quoted(name), " is not UTF-8");
}

absl::Status NamedBuilder::Record(const std::string& name, const absl::StatusOr<NodeId>& node) {
  if (node.ok()) nodes_[name] = *node;
  return node.status();
}

absl::StatusOr<NodeId> NamedBuilder::Find(const std::string& name) const {
  if (const auto found = nodes_.find(name); found != nodes_.end()) return found->second;
  std::vector<absl::string_view> known;
  for (const Node& node : graph().nodes) {
    if (!node.origin.name.empty()) known.emplace_back(node.origin.name);
  }
  return UserError("unknown node or input ", Quoted(name), Suggestion(name, known));
}

}  // namespace smelt
