#include "frontends/onnx/import.h"

#include <limits>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "frontends/onnx/body.h"
#include "frontends/onnx/inputs.h"
#include "frontends/onnx/parsed_model.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt {
namespace onnx_import {
namespace {

class Importer {
 public:
  Importer(const onnx::ModelProto& model, const std::string& source, FixedInputs& fixed,
           const Limits& limits)
      : graph_(model.graph()),
        source_(source),
        fixed_(fixed),
        functions_(model),
        tensors_(source, limits),
        emitter_(graph_.name(), source, limits),
        scope_{.opset = StandardOpset(model.opset_import(), 0)} {}

  absl::StatusOr<Graph> Run() && {
    SMELT_RETURN_IF_ERROR(InFile(
        CheckLimit(emitter_.graph().limits, &Limits::nodes, graph_.node_size(), "the model")));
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

absl::Status CheckOnnxSize(int64_t bytes) {
  if (bytes <= std::numeric_limits<int>::max()) return absl::OkStatus();
  return UserError("an ONNX model must be under 2 GB; save its weights as external data");
}

absl::StatusOr<Graph> ImportOnnx(const InputFile& file, FixedInputs* fixed, const Limits& limits) {
  const auto model = onnx_import::ParseModel(file.bytes, limits);
  SMELT_RETURN_IF_ERROR(WithContext(Printable(file.name), model.status()));
  FixedInputs none;
  return onnx_import::Importer(**model, file.name, fixed != nullptr ? *fixed : none, limits).Run();
}

}  // namespace smelt
