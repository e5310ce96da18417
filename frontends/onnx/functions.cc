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

absl::Status Functions::CheckSupport(const Nodes& nodes) const {
  std::map<std::string, Uses> unsupported;
  std::set<const Function*> seen;
  std::vector<const Nodes*> bodies = {&nodes};
  for (size_t next = 0; next < bodies.size(); ++next) {
    for (const onnx::NodeProto& node : *bodies[next]) {
      for (const onnx::AttributeProto& attribute : node.attribute()) {
        if (attribute.has_g()) bodies.push_back(&attribute.g().node());
      }
      const bool is_standard = IsStandardDomain(node.domain());
      if (const Function* function = Find(node)) {
        if (seen.insert(function).second) bodies.push_back(&function->proto->node());
      } else if (!is_standard || FindOperator(node.op_type()) == nullptr) {
        const std::string name =
            is_standard ? node.op_type() : absl::StrCat(node.domain(), ".", node.op_type());
        ++unsupported.try_emplace(name, Uses{NameOf(node)}).first->second.count;
      }
    }
  }
  return unsupported.empty() ? absl::OkStatus() : Refusal(unsupported);
}

bool IsStandardDomain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

std::string NameOf(const onnx::NodeProto& node) {
  if (!node.name().empty()) return node.name();
  return node.output().empty() || node.output(0).empty() ? node.op_type() : node.output(0);
}

}  // namespace smelt::onnx_import
