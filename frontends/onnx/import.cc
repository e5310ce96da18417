#include "frontends/onnx/import.h"

#include <limits>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "frontends/onnx/body.h"
#include "frontends/onnx/inputs.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt {
namespace onnx_import {
namespace {

absl::Status Parse(absl::string_view bytes, onnx::ModelProto& model) {
  if (bytes.empty()) return UserError("the file is empty");
  if (bytes.size() > std::numeric_limits<int>::max())
    return UserError("an ONNX model must be under 2 GB; save its weights as external data");
  // A file that ends between two fields still parses. The opsets come after the graph.
  if (model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) && model.has_graph() &&
      !model.opset_import().empty())
    return absl::OkStatus();
  return UserError("the file is truncated, or is not an ONNX model");
}

class Importer {
 public:
  Importer(const onnx::ModelProto& model, const std::string& source, FixedInputs& fixed)
      : graph_(model.graph()),
        source_(source),
        fixed_(fixed),
        functions_(model),
        tensors_(source),
        emitter_(graph_.name(), source),
        scope_{.opset = StandardOpset(model.opset_import(), 0)} {}

  absl::StatusOr<Graph> Run() && {
    SMELT_RETURN_IF_ERROR(InFile(functions_.CheckSupport(graph_.node())));
    SMELT_RETURN_IF_ERROR(AddInputs());
    for (const onnx::TensorProto& tensor : graph_.initializer())
      AddInitializer(tensor.name(), tensor);
    for (const onnx::SparseTensorProto& tensor : graph_.sparse_initializer())
      AddInitializer(tensor.values().name(), tensor);
    SMELT_RETURN_IF_ERROR(emitter_.status());
    SMELT_RETURN_IF_ERROR(
        BodyImporter(emitter_, tensors_, functions_).Import(graph_.node(), scope_));

    std::vector<std::pair<std::string, NodeRef>> outputs;
    std::set<std::string> names;
    for (const onnx::ValueInfoProto& output : graph_.output()) {
      const absl::StatusOr<NodeRef> node = scope_.Find(output.name());
      if (!node.ok()) return InFile(WithContext("output " + Quoted(output.name()), node.status()));
      if (names.insert(output.name()).second) outputs.emplace_back(output.name(), *node);
    }
    if (outputs.empty()) return InFile(UserError("the model has no output"));
    return std::move(emitter_).Finish(outputs);
  }

 private:
  absl::Status InFile(const absl::Status& status) const {
    return WithContext(Printable(source_), status);
  }

  // One that has an initializer is a constant, whose value the caller may replace.
  absl::Status AddInputs() {
    absl::StatusOr<std::vector<Port>> ports = ReadInputs(graph_);
    SMELT_RETURN_IF_ERROR(InFile(ports.status()));
    SMELT_RETURN_IF_ERROR(fixed_.Bind(source_, *ports));
    std::set<std::string> constants;
    for (const onnx::TensorProto& tensor : graph_.initializer()) constants.insert(tensor.name());
    for (const onnx::SparseTensorProto& tensor : graph_.sparse_initializer())
      constants.insert(tensor.values().name());
    for (Port& port : *ports) {
      if (const auto value = fixed_.values.find(port.name); value != fixed_.values.end()) {
        AddConstant(port.name, Tensor::CopyOf(value->second.tensor));
      } else if (!constants.contains(port.name)) {
        for (Dim& size : port.type.shape)
          size = size.Substitute([&](absl::string_view name) { return fixed_.sizes.Find(name); });
        SMELT_ASSIGN_OR_RETURN(const NodeRef input, emitter_.AddInput(port.name, port.type));
        SMELT_RETURN_IF_ERROR(InFile(scope_.Define(port.name, input)));
      }
    }
    return absl::OkStatus();
  }

  template <typename Proto>
  void AddInitializer(const std::string& name, const Proto& tensor) {
    if (emitter_.status().ok() && !fixed_.values.contains(name))
      AddConstant(name, tensors_.Read(tensor));
  }

  void AddConstant(const std::string& name, const absl::StatusOr<Tensor>& value) {
    emitter_.SetOrigin({.name = name, .op = "initializer"});
    emitter_.Fail(value.ok() ? scope_.Define(name, emitter_.Add(OpKind::kConstant, {},
                                                                {{Attr::kValue, *value}}))
                             : value.status());
  }

  const onnx::GraphProto& graph_;
  const std::string& source_;
  FixedInputs& fixed_;
  Functions functions_;
  TensorReader tensors_;
  Emitter emitter_;
  Scope scope_;
};

}  // namespace
}  // namespace onnx_import

bool LooksLikeOnnx(const InputFile& file) {
  // A model starts with the tag of its first field, which no JSON text does.
  if (absl::StartsWith(file.bytes, "\x08")) return true;
  return absl::EndsWithIgnoreCase(file.name, ".onnx") &&
         !absl::StrContains(file.bytes.substr(0, 4), '{');
}

absl::StatusOr<Graph> ImportOnnx(const InputFile& file, FixedInputs* fixed) {
  onnx::ModelProto model;
  SMELT_RETURN_IF_ERROR(WithContext(Printable(file.name), onnx_import::Parse(file.bytes, model)));
  FixedInputs none;
  return onnx_import::Importer(model, file.name, fixed != nullptr ? *fixed : none).Run();
}

}  // namespace smelt
