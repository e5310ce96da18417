#include "frontends/onnx/import.h"

#include <algorithm>
#include <limits>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "frontends/onnx/body.h"
#include "frontends/onnx/inputs.h"
#include "frontends/onnx/parsed_model.h"
#include "ir/rewrite/formula.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt {
namespace onnx_import {
namespace {

// What a trial and the import after it share.
struct Job {
  const onnx::ModelProto& model;
  const std::string& source;
  const Limits& limits;
  FixedInputs& fixed;
  TensorReader tensors;
  Functions functions;
  std::vector<std::string> outputs;
  Needed needed;
  std::vector<Port> inputs;
};

class Importer {
 public:
  Importer(Job& job, Broadcasts broadcasts)
      : job_(job),
        emitter_(job.model.graph().name(), job.source, job.limits, std::move(broadcasts)),
        scope_{.opset = StandardOpset(job.model.opset_import(), 0)},
        status_(AddNodes()) {}

  // What a second import should know, if that would give another graph.
  std::optional<Broadcasts> Lessons() const {
    Broadcasts lessons(emitter_.broadcasts(), emitter_.graph());
    const Equalities& equalities = lessons.equalities();
    const bool merges = std::ranges::any_of(equalities.symbols(), [&](const std::string& symbol) {
      return equalities.FirstEqual(symbol) != symbol;
    });
    const bool stretches =
        std::ranges::count(emitter_.graph().nodes, Op(Composite::kStretch), &Node::op) > 0;
    return merges || stretches ? std::optional(std::move(lessons)) : std::nullopt;
  }

  absl::StatusOr<Graph> Finish() && try {
    SMELT_RETURN_IF_ERROR(status_);
    std::vector<std::pair<std::string, NodeRef>> outputs;
    std::set<std::string> names;
    for (const std::string& name : job_.outputs) {
      const absl::StatusOr<NodeRef> node = scope_.Find(name);
      if (!node.ok()) return InFile(WithContext("output " + Quoted(name), node.status()));
      if (names.insert(name).second) outputs.emplace_back(name, *node);
    }
    if (outputs.empty()) return InFile(UserError("the model has no output"));
    return std::move(emitter_).Finish(outputs);
  } catch (const Refused&) {
    return emitter_.status();
  }

 private:
  absl::Status InFile(const absl::Status& status) const {
    return WithContext(Printable(job_.source), status);
  }

  absl::Status AddNodes() try {
    SMELT_RETURN_IF_ERROR(AddInputs());
    BodyImporter body(emitter_, job_.tensors, job_.functions);
    SMELT_RETURN_IF_ERROR(body.AddInitializers(job_.model.graph(), job_.needed, scope_));
    return body.Import(job_.needed, scope_);
  } catch (const Refused&) {
    return emitter_.status();
  }

  // One that has an initializer is a constant, whose value the caller may replace.
  absl::Status AddInputs() {
    const onnx::GraphProto& graph = job_.model.graph();
    std::set<std::string> constants;
    for (const onnx::TensorProto& tensor : graph.initializer()) constants.insert(tensor.name());
    for (const onnx::SparseTensorProto& tensor : graph.sparse_initializer())
      constants.insert(tensor.values().name());
    for (Port port : job_.inputs) {
      if (const auto value = job_.fixed.values.find(port.name); value != job_.fixed.values.end()) {
        SMELT_ASSIGN_OR_RETURN(const Tensor copy, Tensor::CopyOf(value->second.tensor));
        emitter_.SetOrigin({.name = port.name, .op = "initializer"});
        emitter_.Fail(
            scope_.Define(port.name, emitter_.Add(OpKind::kConstant, {}, {{Attr::kValue, copy}})));
      } else if (!constants.contains(port.name)) {
        for (Dim& size : port.type.shape)
          size =
              size.Substitute([&](absl::string_view name) { return job_.fixed.sizes.Find(name); });
        SMELT_ASSIGN_OR_RETURN(const NodeRef input, emitter_.AddInput(port.name, port.type));
        SMELT_RETURN_IF_ERROR(InFile(scope_.Define(port.name, WithFirstSymbols(input))));
      }
    }
    return emitter_.status();
  }

  // So all nodes use one of the symbols that must be equal, and each run checks the others.
  NodeRef WithFirstSymbols(NodeRef input) {
    Shape shape = input.shape();
    for (Dim& size : shape) {
      if (size.symbol())
        size = Dim::Symbol(emitter_.broadcasts().equalities().FirstEqual(size.ToString()));
    }
    emitter_.SetOrigin({.name = input.node().origin.name, .op = "Input"});
    return formula::BroadcastTo(input, shape);
  }

  Job& job_;
  Emitter emitter_;
  Scope scope_;
  absl::Status status_;
};

absl::Status Prepare(Job& job, absl::Span<const std::string> chosen) {
  const onnx::GraphProto& graph = job.model.graph();
  SMELT_RETURN_IF_ERROR(CheckLimit(job.limits, &Limits::nodes, graph.node_size(), "the model"));
  job.outputs = chosen.empty() ? OutputNames(graph) : std::vector(chosen.begin(), chosen.end());
  SMELT_ASSIGN_OR_RETURN(job.needed, FindNeeded(graph.node(), job.outputs));
  SMELT_RETURN_IF_ERROR(job.functions.CheckSupport(job.needed.nodes));
  SMELT_ASSIGN_OR_RETURN(job.inputs, ReadInputs(graph, [&](const std::string& name) {
                           return chosen.empty() || job.needed.names.contains(name);
                         }));
  return absl::OkStatus();
}

absl::StatusOr<Graph> ImportModel(Job job, absl::Span<const std::string> chosen) {
  SMELT_RETURN_IF_ERROR(WithContext(Printable(job.source), Prepare(job, chosen)));
  SMELT_RETURN_IF_ERROR(job.fixed.Bind(job.source, job.inputs));
  Importer trial(job, {});
  std::optional<Broadcasts> lessons = trial.Lessons();
  return lessons ? Importer(job, *std::move(lessons)).Finish() : std::move(trial).Finish();
}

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

absl::StatusOr<Graph> ImportOnnx(const InputFile& file, FixedInputs* fixed, const Limits& limits,
                                 absl::Span<const std::string> outputs) {
  const auto model = onnx_import::ParseModel(file.bytes, limits);
  SMELT_RETURN_IF_ERROR(WithContext(Printable(file.name), model.status()));
  FixedInputs none;
  return onnx_import::ImportModel({*model->proto,
                                   file.name,
                                   limits,
                                   fixed != nullptr ? *fixed : none,
                                   {file, *model, limits},
                                   onnx_import::Functions(*model->proto)},
                                  outputs);
}

}  // namespace smelt
