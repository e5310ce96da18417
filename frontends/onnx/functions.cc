#include "frontends/onnx/functions.h"

#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "frontends/onnx/operators/operators.h"
#include "ir/types/text.h"

namespace smelt::onnx_import {
namespace {

// It finds the fields whether or not this build's ONNX knows them.
template <typename Newer>
Newer NewerFields(const google::protobuf::MessageLite& message) {
  Newer newer;
  if (!newer.ParseFromString(message.SerializeAsString())) newer.Clear();
  return newer;
}

struct Uses {
  std::string first_node;
  int count = 0;
};

absl::Status Refusal(const std::map<std::string, Uses>& unsupported) {
  std::string message = unsupported.size() == 1
                            ? "an operator is not supported:"
                            : absl::StrCat(unsupported.size(), " operators are not supported:");
  for (const auto& [name, uses] : unsupported) {
    absl::StrAppend(&message, "\n  ", Printable(name), ", in node ", Quoted(uses.first_node));
    if (uses.count > 1) absl::StrAppend(&message, " and ", uses.count - 1, " more");
  }
  return absl::UnimplementedError(message);
}

}  // namespace

Functions::Functions(const onnx::ModelProto& model) {
  for (const onnx::FunctionProto& proto : model.functions()) {
    const auto newer = NewerFields<NewerFunctionFields>(proto);
    functions_[{proto.domain(), proto.name(), newer.overload()}] = {
        &proto, newer, static_cast<int64_t>(proto.ByteSizeLong())};
  }
}

const Function* Functions::Find(const onnx::NodeProto& node) const {
  if (functions_.empty()) return nullptr;
  const auto found = functions_.find(
      {node.domain(), node.op_type(), NewerFields<NewerNodeFields>(node).overload()});
  return found == functions_.end() ? nullptr : &found->second;
}

absl::Status Functions::CheckSupport(std::vector<const onnx::NodeProto*> nodes) const {
  std::map<std::string, Uses> unsupported;
  std::set<const Function*> seen;
  const auto add = [&](const Nodes& body) {
    for (const onnx::NodeProto& node : body) nodes.push_back(&node);
  };
  // The list grows on the way.
  for (size_t next = 0; next < nodes.size();) {
    const onnx::NodeProto& node = *nodes[next++];
    const std::string name = OperatorOf(node);
    if (const Function* function = Find(node)) {
      if (seen.insert(function).second) add(function->proto->node());
    } else if (name != "If" && FindOperator(name) == nullptr) {
      ++unsupported.try_emplace(name, Uses{NameOf(node)}).first->second.count;
      for (const onnx::AttributeProto& attribute : node.attribute()) add(attribute.g().node());
    }
  }
  return unsupported.empty() ? absl::OkStatus() : Refusal(unsupported);
}

bool IsStandardDomain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

std::string OperatorOf(const onnx::NodeProto& node) {
  return IsStandardDomain(node.domain()) ? node.op_type()
                                         : absl::StrCat(node.domain(), ".", node.op_type());
}

}  // namespace smelt::onnx_import
