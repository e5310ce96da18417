#include "frontends/onnx/body.h"

#include <algorithm>

#include "frontends/onnx/operators/operators.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt::onnx_import {
namespace {

// What a call costs besides its nodes: its path, its inputs and the text of its body.
constexpr int64_t kBytesPerInlinedNode = 256;

AttributeMap AttributesOf(const onnx::NodeProto& node, const Scope& scope) {
  AttributeMap attributes;
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    if (attribute.ref_attr_name().empty()) {
      attributes[attribute.name()] = &attribute;
    } else if (const auto given = scope.attributes.find(attribute.ref_attr_name());
               given != scope.attributes.end()) {
      attributes[attribute.name()] = given->second;
    }
  }
  return attributes;
}

// An empty name leaves an input or an output out.
int CountWithoutTrailingBlanks(const google::protobuf::RepeatedPtrField<std::string>& names) {
  int count = names.size();
  while (count > 0 && names[count - 1].empty()) --count;
  return count;
}

absl::Status Undefined(const std::string& name) {
  return UserError("no input, initializer or node gives the value ", Quoted(name));
}

}  // namespace

const std::optional<NodeRef>* Scope::Lookup(const std::string& name) const {
  if (const auto found = values.find(name); found != values.end()) return &found->second;
  return outer != nullptr ? outer->Lookup(name) : nullptr;
}

absl::StatusOr<NodeRef> Scope::Find(const std::string& name) const {
  const std::optional<NodeRef>* found = Lookup(name);
  const std::optional<NodeRef> value = found == nullptr ? std::nullopt : *found;
  if (value) return *value;
  return Undefined(name);
}

absl::Status Scope::Define(const std::string& name, std::optional<NodeRef> value) {
  if (name.empty() || values.try_emplace(name, value).second) return absl::OkStatus();
  return UserError("the value ", Quoted(name), " is defined twice");
}

int64_t StandardOpset(const OpsetImports& imports, int64_t fallback) {
  std::optional<int64_t> highest;
  for (const onnx::OperatorSetIdProto& entry : imports) {
    if (IsStandardDomain(entry.domain())) highest = std::max(highest.value_or(0), entry.version());
  }
  return highest.value_or(fallback);
}

absl::Status BodyImporter::AddInitializers(const onnx::GraphProto& graph, const Needed& needed,
                                           Scope& scope) {
  const HashMap<std::string, std::optional<NodeRef>> fixed = scope.values;
  const auto add = [&](const std::string& name, const auto& proto) {
    if (!emitter_.status().ok() || !needed.names.contains(name) || fixed.contains(name)) return;
    emitter_.SetOrigin({.name = scope.path + name, .op = "initializer"});
    const absl::StatusOr<Tensor> value = tensors_.Read(proto);
    emitter_.Fail(value.ok() ? scope.Define(name, emitter_.Add(OpKind::kConstant, {},
                                                               {{Attr::kValue, *value}}))
                             : value.status());
  };
  for (const onnx::TensorProto& tensor : graph.initializer()) add(tensor.name(), tensor);
  for (const onnx::SparseTensorProto& tensor : graph.sparse_initializer())
    add(tensor.values().name(), tensor);
  return emitter_.status();
}

absl::Status BodyImporter::Import(const Needed& needed, Scope& scope) {
  for (const onnx::NodeProto* node : needed.nodes) {
    emitter_.Fail(ImportNode(*node, scope));
    SMELT_RETURN_IF_ERROR(emitter_.status());
  }
  return absl::OkStatus();
}

absl::Status BodyImporter::ImportNode(const onnx::NodeProto& node, Scope& scope) {
  const Origin origin = {.name = scope.path + NameOf(node), .op = node.op_type()};
  emitter_.SetOrigin(origin);
  Inputs inputs(CountWithoutTrailingBlanks(node.input()));
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (node.input(i).empty()) continue;
    const std::optional<NodeRef>* found = scope.Lookup(node.input(i));
    if (found == nullptr) return Undefined(node.input(i));
    inputs[i] = *found;
  }
  const Function* function = functions_.Find(node);
  const absl::StatusOr<NodeRefs> outputs =
      function != nullptr ? Inline(node, *function, scope, inputs) : Apply(node, scope, inputs);
  emitter_.SetOrigin(origin);
  SMELT_RETURN_IF_ERROR(outputs.status());
  const int wanted = CountWithoutTrailingBlanks(node.output());
  if (wanted > std::ssize(*outputs))
    return UserError("it names ", wanted, " outputs, but gives ", outputs->size());
  for (int i = 0; i < wanted; ++i)
    SMELT_RETURN_IF_ERROR(scope.Define(node.output(i), (*outputs)[i]));
  return absl::OkStatus();
}

absl::StatusOr<NodeRefs> BodyImporter::Apply(const onnx::NodeProto& node, const Scope& scope,
                                             const Inputs& inputs) {
  if (IsStandardDomain(node.domain()) &&
      (scope.opset < kOldestOpset || scope.opset > kNewestOpset)) {
    return absl::UnimplementedError(absl::StrCat("smelt reads opsets ", kOldestOpset, " to ",
                                                 kNewestOpset, "; found ", scope.opset));
  }
  if (OperatorOf(node) == "If") return TakeBranch(node, scope, inputs);
  const Operator& row = *FindOperator(OperatorOf(node));
  for (int i = 0; i < row.min_inputs; ++i) {
    if (i >= std::ssize(inputs) || !inputs[i]) return UserError("its input ", i, " is missing");
  }
  const auto count = std::ranges::count_if(inputs, &std::optional<NodeRef>::has_value);
  if (count > row.max_inputs)
    return UserError("expected at most ", row.max_inputs, " inputs; found ", count);
  Call call(emitter_, tensors_, scope.opset, inputs, AttributesOf(node, scope), node.output());
  SMELT_ASSIGN_OR_RETURN(NodeRefs results, row.import(call));
  SMELT_RETURN_IF_ERROR(call.CheckAllRead());
  return results;
}

absl::StatusOr<NodeRefs> BodyImporter::Inline(const onnx::NodeProto& node, const Function& function,
                                              const Scope& scope, const Inputs& inputs) {
  const onnx::FunctionProto& proto = *function.proto;
  const Limits& limits = emitter_.graph().limits;
  if (scope.depth == limits.nesting)
    return PastLimit(limits, &Limits::nesting, "a function calls itself, or the nested calls");
  // Functions that each call the next twice double the graph at each level.
  const int64_t text = function.bytes + (std::ssize(scope.path) * (1 + proto.node_size()));
  inlined_nodes_ += proto.node_size() + (text / kBytesPerInlinedNode);
  SMELT_RETURN_IF_ERROR(
      CheckLimit(limits, &Limits::added_nodes, inlined_nodes_, "expanding the functions"));
  if (std::ssize(inputs) > proto.input_size())
    return UserError("expected at most ", proto.input_size(), " inputs; found ", inputs.size());

  Scope inner = {.opset = StandardOpset(proto.opset_import(), scope.opset),
                 .attributes = AttributesOf(node, scope),
                 .path = scope.path + NameOf(node) + "/",
                 .depth = scope.depth + 1};
  for (const onnx::AttributeProto& fallback : function.newer.attribute_proto())
    inner.attributes.try_emplace(fallback.name(), &fallback);
  for (int i = 0; i < proto.input_size(); ++i)
    SMELT_RETURN_IF_ERROR(
        inner.Define(proto.input(i), i < std::ssize(inputs) ? inputs[i] : std::nullopt));
  const std::vector<std::string> outputs(proto.output().begin(), proto.output().end());
  SMELT_ASSIGN_OR_RETURN(const Needed needed, FindNeeded(proto.node(), outputs));
  return Results(needed, outputs, inner);
}

absl::StatusOr<NodeRefs> BodyImporter::TakeBranch(const onnx::NodeProto& node, const Scope& scope,
                                                  const Inputs& inputs) {
  Call call(emitter_, tensors_, scope.opset, inputs, AttributesOf(node, scope), node.output());
  if (inputs.size() != 1 || !inputs.front()) return UserError("expected one input");
  const absl::StatusOr<Scalar> condition = call.Number(call.input(0));
  if (!condition.ok())
    return WithContext("its condition must be known before the run", condition.status());
  const char* name = ToDouble(*condition) != 0 ? "then_branch" : "else_branch";
  const onnx::AttributeProto* branch = call.Find(name, onnx::AttributeProto::GRAPH);
  if (branch == nullptr) return UserError("the attribute ", Quoted(name), " is missing");

  const Limits& limits = emitter_.graph().limits;
  if (scope.depth == limits.nesting)
    return PastLimit(limits, &Limits::nesting, "the nested branches");
  const std::vector<std::string> outputs = OutputNames(branch->g());
  SMELT_ASSIGN_OR_RETURN(const Needed needed, FindNeeded(branch->g().node(), outputs));
  SMELT_RETURN_IF_ERROR(functions_.CheckSupport(needed.nodes));
  inlined_nodes_ += branch->g().node_size();
  SMELT_RETURN_IF_ERROR(
      CheckLimit(limits, &Limits::added_nodes, inlined_nodes_, "expanding the branches"));
  Scope inner = {.opset = scope.opset,
                 .attributes = scope.attributes,
                 .path = scope.path,
                 .depth = scope.depth + 1,
                 .outer = &scope};
  SMELT_RETURN_IF_ERROR(AddInitializers(branch->g(), needed, inner));
  return Results(needed, outputs, inner);
}

absl::StatusOr<NodeRefs> BodyImporter::Results(const Needed& needed,
                                               absl::Span<const std::string> outputs,
                                               Scope& scope) {
  SMELT_RETURN_IF_ERROR(Import(needed, scope));
  NodeRefs results;
  for (const std::string& name : outputs) {
    SMELT_ASSIGN_OR_RETURN(const NodeRef result, scope.Find(name));
    results.push_back(result);
  }
  return results;
}

}  // namespace smelt::onnx_import
