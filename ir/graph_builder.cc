#include "ir/graph_builder.h"

#include <algorithm>
#include <utility>

#include "ir/shapes/inference.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

absl::Status CheckInputShape(const TensorType& type) {
  for (const Dim& dim : type.shape) {
    if (dim.symbol() || dim.constant().value_or(-1) >= 0) continue;
    return UserError("a dimension must be a whole number from 0 up or a symbol; found ",
                     dim.ToString());
  }
  return CheckLimits(type);
}

absl::Status RefuseViolated(const std::vector<Guard>& guards) {
  const auto violated = std::ranges::find_if(guards, NeverHolds);
  return violated == guards.end() ? absl::OkStatus() : UserError(violated->message);
}

// The guards under which `output` may share a buffer with the input that it names.
absl::StatusOr<std::vector<Guard>> AliasGuards(const Graph& graph, const GraphOutput& output,
                                               int alias) {
  if (alias < 0 || alias >= graph.inputs.size()) return UserError("its alias is not an input");
  const Node& input = graph[graph.inputs[alias].node];
  for (const GraphOutput& other : graph.outputs) {
    if (other.alias != alias) continue;
    return UserError("input ", Quoted(input.origin.name), " is already the alias of output ",
                     Quoted(other.name));
  }
  const TensorType& type = graph[output.node].type;
  const std::string message =
      absl::StrCat("it is ", ToString(type), ", but its alias, input ", Quoted(input.origin.name),
                   ", is ", ToString(input.type), "; they must be equal");
  if (type.dtype != input.type.dtype || type.rank() != input.type.rank()) return UserError(message);
  std::vector<Guard> guards;
  for (int axis = 0; axis < type.rank(); ++axis) {
    Guard guard{Guard::Kind::kEqual, type.shape[axis], input.type.shape[axis], message};
    if (!AlwaysHolds(guard)) guards.push_back(std::move(guard));
  }
  SMELT_RETURN_IF_ERROR(RefuseViolated(guards));
  return guards;
}

}  // namespace

GraphBuilder::GraphBuilder(std::string name, std::string source, std::string metadata)
    : graph_{
          .name = std::move(name), .source = std::move(source), .metadata = std::move(metadata)} {}

GraphBuilder::GraphBuilder(Graph graph) : graph_(std::move(graph)) {
  for (const GraphInput& input : graph_.inputs) AddSymbols(graph_[input.node].type.shape);
  for (const Guard& guard : graph_.guards) conditions_.insert(ConditionText(guard));
}

void GraphBuilder::AddSymbols(const Shape& shape) {
  for (const Dim& dim : shape) {
    if (const auto symbol = dim.symbol()) symbols_.emplace(*symbol);
  }
}

absl::StatusOr<NodeId> GraphBuilder::AddInput(Origin origin, TensorType type, Layout layout) {
  if (origin.op.empty()) origin.op = std::string(Name(OpKind::kInput));
  SMELT_RETURN_IF_ERROR(WithContext(Describe(graph_.source, origin), CheckInputShape(type)));
  AddSymbols(type.shape);
  graph_.inputs.push_back({graph_.size(), layout});
  graph_.nodes.push_back({OpKind::kInput, {}, {}, std::move(type), std::move(origin)});
  return graph_.size() - 1;
}

absl::StatusOr<NodeId> GraphBuilder::Add(Op op, std::vector<NodeId> operands, Attributes attributes,
                                         Origin origin) {
  if (origin.op.empty()) origin.op = std::string(Name(op));
  std::vector<Guard> guards;
  absl::StatusOr<Node> node = MakeNode(op, std::move(operands), std::move(attributes), guards);
  if (!node.ok()) return WithContext(Describe(graph_.source, origin), node.status());
  if (!guards.empty()) AddGuards(std::move(guards), Describe(graph_.source, origin));
  node->origin = std::move(origin);
  graph_.nodes.push_back(*std::move(node));
  return graph_.size() - 1;
}

absl::Status GraphBuilder::AddOutput(GraphOutput output) {
  const std::string context = absl::StrCat(
      Printable(graph_.source), graph_.source.empty() ? "" : ": ", "output ", Quoted(output.name));
  if (output.node < 0 || output.node >= graph_.size()) {
    return UserError(context, ": it is not a node of this graph");
  }
  if (output.layout == Layout::kStrided) {
    return UserError(context, ": its layout must be row_major or column_major; found strided");
  }
  if (output.alias) {
    absl::StatusOr<std::vector<Guard>> guards = AliasGuards(graph_, output, *output.alias);
    if (!guards.ok()) return WithContext(context, guards.status());
    AddGuards(*std::move(guards), context);
  }
  graph_.outputs.push_back(std::move(output));
  return absl::OkStatus();
}

Graph GraphBuilder::Finish() && { return std::move(graph_); }

absl::StatusOr<Node> GraphBuilder::MakeNode(Op op, std::vector<NodeId> operands,
                                            Attributes attributes,
                                            std::vector<Guard>& guards) const {
  SMELT_RETURN_IF_ERROR(CheckSymbols(attributes));
  Node node{op, std::move(operands), std::move(attributes)};
  SMELT_RETURN_IF_ERROR(InferType(graph_, node, &guards));
  SMELT_RETURN_IF_ERROR(CheckLimits(node.type));
  SMELT_RETURN_IF_ERROR(RefuseViolated(guards));
  return node;
}

absl::Status GraphBuilder::CheckSymbols(const Attributes& attributes) const {
  for (const auto& [attr, value] : attributes.entries()) {
    absl::Span<const Dim> dims;
    if (const auto* dim = std::get_if<Dim>(&value)) dims = {dim, 1};
    if (const auto* shape = std::get_if<Shape>(&value)) dims = *shape;
    for (const Dim& dim : dims) {
      if (!dim.valid()) return UserError(Quoted(Name(attr)), " overflows or divides by zero");
      for (const std::string& symbol : dim.Symbols()) {
        if (symbols_.contains(symbol)) continue;
        const std::vector<absl::string_view> known(symbols_.begin(), symbols_.end());
        return UserError(Quoted(Name(attr)), " uses the symbol ", Quoted(symbol),
                         ", which is in no input's shape", Suggestion(symbol, known));
      }
    }
  }
  return absl::OkStatus();
}

void GraphBuilder::AddGuards(std::vector<Guard> guards, absl::string_view context) {
  for (Guard& guard : guards) {
    if (!conditions_.insert(ConditionText(guard)).second) continue;
    guard.message = absl::StrCat(context, ": ", guard.message);
    graph_.guards.push_back(std::move(guard));
  }
}

}  // namespace smelt
