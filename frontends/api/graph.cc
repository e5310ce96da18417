// The C API's graphs.

#include <memory>
#include <utility>

#include "frontends/api/graph_handle.h"
#include "frontends/graph_files.h"
#include "ir/types/text.h"
#include "runtime/api/boundary.h"
#include "runtime/api/tensors.h"
#include "runtime/equal_constants.h"

namespace smelt::api {
namespace {

using NewGraph = absl::StatusOr<std::unique_ptr<smelt_graph>>;

// `open` gives the file, within the limits that it is passed.
NewGraph LoadGraph(absl::FunctionRef<absl::StatusOr<InputFile>(const Limits&)> open,
                   const smelt_load_options* given) {
  const DefaultFloatEnvironment float_environment;
  smelt_load_options options;
  SMELT_RETURN_IF_ERROR(
      ReadStruct(given, "smelt_load_options", options, offsetof(smelt_load_options, limits)));
  if (options.limit_count > 0) SMELT_RETURN_IF_ERROR(Require(options.limits, "limits"));
  Limits limits;
  for (const auto& [name, value] : absl::MakeSpan(options.limits, options.limit_count))
    SMELT_RETURN_IF_ERROR(SetLimit(absl::NullSafeStringView(name), value, limits));
  SMELT_ASSIGN_OR_RETURN(const InputFile file, open(limits));
  FixedInputs fixed;
  for (size_t position = 0; position < options.constant_count; ++position) {
    smelt_tensor constant;
    SMELT_RETURN_IF_ERROR(ReadTensor(options.constants, position, constant));
    SMELT_ASSIGN_OR_RETURN(Tensor value, CopyConstant(constant));
    if (!fixed.values.insert({constant.name, {std::move(value), file.name}}).second) {
      return UserError("constant ", Quoted(constant.name), ": it is given twice");
    }
  }
  if (options.output_count > 0)
    SMELT_RETURN_IF_ERROR(Require(static_cast<const void*>(options.outputs), "outputs"));
  std::vector<std::string> outputs;
  for (const char* name : absl::MakeSpan(options.outputs, options.output_count))
    outputs.emplace_back(absl::NullSafeStringView(name));
  SMELT_ASSIGN_OR_RETURN(Graph graph, ParseGraphFile(file, &fixed, limits, outputs));
  return std::make_unique<smelt_graph>(smelt_graph{NamedBuilder(std::move(graph))});
}

absl::StatusOr<TensorType> TypeOf(const smelt_port& port) {
  TensorType type;
  SMELT_ASSIGN_OR_RETURN(type.dtype, DTypeFromC(port.dtype));
  if (port.rank < 0 || port.rank > kMaxRank)
    return UserError("expected a rank from 0 to ", kMaxRank, ", found ", port.rank);
  if (port.rank > 0) SMELT_RETURN_IF_ERROR(Require(port.dims, "dims"));
  if (port.reserved != 0) return UserError("`reserved` must be 0");
  for (const smelt_dim& dim : absl::MakeSpan(port.dims, port.rank)) {
    if (dim.symbol != nullptr && dim.size > 0)
      return UserError("give ", Quoted(dim.symbol), " its size when you compile, and not here");
    SMELT_ASSIGN_OR_RETURN(type.shape.emplace_back(),
                           dim.symbol != nullptr ? Dim::Parse(dim.symbol) : Dim(dim.size));
  }
  return type;
}

// Calls `add` with the graph's builder.
template <typename Add>
smelt_status* AddTo(smelt_graph* graph, Add add) {
  return Guarded([&] {
    const DefaultFloatEnvironment float_environment;
    SMELT_RETURN_IF_ERROR(Require(graph, "graph"));
    return add(graph->builder);
  });
}

}  // namespace

absl::Status RequireOutputs(const smelt_graph* graph) {
  SMELT_RETURN_IF_ERROR(Require(graph, "graph"));
  return graph->builder.graph().outputs.empty() ? UserError("the graph has no output")
                                                : absl::OkStatus();
}

}  // namespace smelt::api

namespace api = smelt::api;
using smelt::InputFile;
using smelt::NamedBuilder;

smelt_status* smelt_graph_load(const char* path, const smelt_load_options* options,
                               smelt_graph** graph) {
  return api::GuardedCreate(graph, [&]() -> api::NewGraph {
    SMELT_RETURN_IF_ERROR(api::Require(path, "path"));
    return api::LoadGraph(
        [&](const smelt::Limits& limits) { return smelt::OpenGraphFile(path, limits); }, options);
  });
}

smelt_status* smelt_graph_load_memory(const void* bytes, size_t size,
                                      const smelt_load_options* options, smelt_graph** graph) {
  return api::GuardedCreate(graph, [&]() -> api::NewGraph {
    if (size > 0) SMELT_RETURN_IF_ERROR(api::Require(bytes, "bytes"));
    InputFile file = {.bytes = {static_cast<const char*>(bytes), size}};
    return api::LoadGraph([&](const smelt::Limits&) { return file; }, options);
  });
}

smelt_status* smelt_graph_create(smelt_graph** graph) {
  return api::GuardedCreate(graph, []() -> api::NewGraph {
    return std::make_unique<smelt_graph>(smelt_graph{NamedBuilder()});
  });
}

smelt_status* smelt_graph_set_limit(smelt_graph* graph, const char* name, int64_t value) {
  return api::AddTo(graph, [&](NamedBuilder& builder) {
    smelt::Limits limits = builder.graph().limits;
    SMELT_RETURN_IF_ERROR(smelt::SetLimit(absl::NullSafeStringView(name), value, limits));
    builder.SetLimits(limits);
    return absl::OkStatus();
  });
}

smelt_status* smelt_graph_set_typical_size(smelt_graph* graph, const char* symbol, int64_t size) {
  return api::AddTo(graph, [&](NamedBuilder& builder) {
    SMELT_RETURN_IF_ERROR(api::Require(symbol, "symbol"));
    return builder.SetTypicalSize(symbol, size);
  });
}

smelt_status* smelt_graph_save(const smelt_graph* graph, const char* path) {
  return api::Guarded([&] {
    const api::DefaultFloatEnvironment float_environment;
    SMELT_RETURN_IF_ERROR(api::RequireOutputs(graph));
    SMELT_RETURN_IF_ERROR(api::Require(path, "path"));
    return smelt::SaveGraph(graph->builder.graph(), path);
  });
}

void smelt_graph_free(smelt_graph* graph) { delete graph; }

smelt_status* smelt_graph_add_input(smelt_graph* graph, const smelt_port* input) {
  return api::AddTo(graph, [&](NamedBuilder& builder) {
    smelt_port port;
    SMELT_RETURN_IF_ERROR(api::Require(input, "input"));
    SMELT_RETURN_IF_ERROR(api::ReadStruct(input, "smelt_port", port));
    SMELT_RETURN_IF_ERROR(api::Require(port.name, "name"));
    SMELT_ASSIGN_OR_RETURN(const smelt::Layout layout, api::LayoutFromC(port.layout));
    const absl::StatusOr<smelt::TensorType> type = api::TypeOf(port);
    if (!type.ok()) return smelt::WithContext("input " + smelt::Quoted(port.name), type.status());
    return builder.AddInput(port.name, *type, layout);
  });
}

smelt_status* smelt_graph_add_constant(smelt_graph* graph, const smelt_tensor* named_value) {
  return api::AddTo(graph, [&](NamedBuilder& builder) {
    smelt_tensor constant;
    SMELT_RETURN_IF_ERROR(api::ReadTensor(named_value, 0, constant));
    SMELT_ASSIGN_OR_RETURN(smelt::Tensor value, api::CopyConstant(constant));
    return builder.AddConstant(constant.name, smelt::ShareIfEqual(std::move(value)));
  });
}

smelt_status* smelt_graph_add_node(smelt_graph* graph, const char* name, const char* op,
                                   const smelt_operand* operands, size_t operand_count,
                                   const char* attributes) {
  return api::AddTo(graph, [&](NamedBuilder& builder) {
    SMELT_RETURN_IF_ERROR(api::Require(name, "name"));
    SMELT_RETURN_IF_ERROR(api::Require(op, "op"));
    if (operand_count > 0) SMELT_RETURN_IF_ERROR(api::Require(operands, "operands"));
    std::vector<NamedBuilder::Operand> own;
    for (const smelt_operand& operand : absl::MakeSpan(operands, operand_count)) {
      const char* text = operand.name != nullptr ? operand.name : operand.number;
      if (text == nullptr)
        return smelt::UserError("operand ", own.size(), " has no name and no number");
      own.push_back({text, operand.name == nullptr});
    }
    return builder.AddNode(name, op, own, absl::NullSafeStringView(attributes));
  });
}

smelt_status* smelt_graph_add_output(smelt_graph* graph, const char* name, smelt_layout layout,
                                     const char* alias) {
  return api::AddTo(graph, [&](NamedBuilder& builder) {
    SMELT_RETURN_IF_ERROR(api::Require(name, "name"));
    SMELT_ASSIGN_OR_RETURN(const smelt::Layout own, api::LayoutFromC(layout));
    return builder.AddOutput(name, own,
                             alias != nullptr ? std::optional<std::string>(alias) : std::nullopt);
  });
}

smelt_status* smelt_graph_describe(smelt_graph* graph, const char* name, smelt_port* port) {
  return api::AddTo(graph, [&](NamedBuilder& builder) {
    SMELT_RETURN_IF_ERROR(api::Require(name, "name"));
    SMELT_ASSIGN_OR_RETURN(const smelt::NodeId node, builder.Find(name));
    graph->ports = {};
    return api::WritePort(graph->ports.Describe({name, builder.graph()[node].type}), port);
  });
}
