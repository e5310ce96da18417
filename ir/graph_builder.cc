#include "ir/graph_builder.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "ir/shapes/equalities.h"
#include "ir/shapes/inference.h"
#include "ir/types/checked_math.h"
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

// A number among a node's operands is part of that node.
int64_t WrittenWeight(const Node& node) {
  return node.op == OpKind::kConstant && node.origin.name.empty() ? 0 : Weight(node);
}

// A symbol counts as 1.
absl::Status CheckSize(const TensorType& type, const Limits& limits) {
  CheckedInt bytes = ByteSize(type.dtype);
  for (const Dim& dim : type.shape) bytes = CheckedMultiply(bytes, dim.constant().value_or(1));
  if (type.rank() > limits.rank) return PastLimit(limits, &Limits::rank, ToString(type));
  if (!bytes || *bytes > limits.tensor_bytes)
    return PastLimit(limits, &Limits::tensor_bytes, ToString(type) + " is too large: it");
  return absl::OkStatus();
}

absl::Status RefuseViolated(const std::vector<Guard>& guards) {
  const auto violated = std::ranges::find_if(guards, NeverHolds);
  return violated == guards.end() ? absl::OkStatus() : UserError(violated->message);
}

// The guards under which `output` may share a buffer with the input that it names.
absl::StatusOr<std::vector<Guard>> AliasGuards(const Graph& graph, const GraphOutput& output,
                                               int alias) {
  const Node& input = graph[graph.inputs[alias].node];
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

GraphBuilder::GraphBuilder(std::string name, std::string source, std::string metadata,
                           const Limits& limits)
    : graph_{.name = std::move(name),
             .source = std::move(source),
             .metadata = std::move(metadata),
             .limits = limits} {}

GraphBuilder::GraphBuilder(Graph graph) : graph_(std::move(graph)) {
  for (const GraphInput& input : graph_.inputs) AddSymbols(graph_[input.node].type.shape);
  for (const Guard& guard : graph_.guards) conditions_.insert(ConditionText(guard));
  for (const Node& node : graph_.nodes) weight_ += WrittenWeight(node);
  for (size_t i = 0; i < graph_.outputs.size(); ++i) {
    if (const std::optional<int> alias = graph_.outputs[i].alias) aliased_[*alias] = i;
  }
}

absl::Status GraphBuilder::SetTypicalSize(const std::string& symbol, int64_t size) {
  constexpr int64_t kLargest = int64_t{1} << 40;
  if (!symbols_.contains(symbol)) {
    const std::vector<absl::string_view> known(symbols_.begin(), symbols_.end());
    return UserError("the graph has no symbol ", Quoted(symbol), Suggestion(symbol, known));
  }
  if (size < 1 || size > kLargest)
    return UserError("the typical size of ", Quoted(symbol), " must be from 1 to 2^40; found ",
                     size);
  graph_.typical_sizes[symbol] = size;
  const Equalities equalities(graph_);
  graph_.typical_sizes.try_emplace(equalities.FirstEqual(symbol), size);
  return absl::OkStatus();
}

void GraphBuilder::AddSymbols(const Shape& shape) {
  for (const Dim& dim : shape) {
    if (const auto symbol = dim.symbol()) symbols_.emplace(*symbol);
  }
}

absl::StatusOr<NodeId> GraphBuilder::AddInput(Origin origin, TensorType type, Layout layout) {
  if (origin.op.empty()) origin.op = std::string(Name(OpKind::kInput));
  SMELT_RETURN_IF_ERROR(WithContext(Describe(graph_.source, origin), CheckInputShape(type)));
  SMELT_ASSIGN_OR_RETURN(const NodeId id,
                         Append({OpKind::kInput, {}, {}, std::move(type), std::move(origin)}));
  AddSymbols(graph_[id].type.shape);
  graph_.inputs.push_back({id, layout});
  return id;
}

absl::StatusOr<NodeId> GraphBuilder::Add(Op op, std::vector<NodeId> operands, Attributes attributes,
                                         Origin origin) {
  if (origin.op.empty()) origin.op = std::string(Name(op));
  std::vector<Guard> guards;
  absl::StatusOr<Node> node = MakeNode(op, std::move(operands), std::move(attributes), guards);
  if (!node.ok()) return WithContext(Describe(graph_.source, origin), node.status());
  node->origin = std::move(origin);
  SMELT_ASSIGN_OR_RETURN(const NodeId id, Append(*std::move(node)));
  if (!guards.empty()) AddGuards(std::move(guards), Describe(graph_.source, graph_[id].origin));
  return id;
}

absl::StatusOr<NodeId> GraphBuilder::Append(Node node) {
  const int64_t weight = weight_ + WrittenWeight(node);
  absl::Status status = CheckLimit(graph_.limits, &Limits::nodes, weight, "the graph");
  status.Update(CheckSize(node.type, graph_.limits));
  if (!status.ok()) return WithContext(Describe(graph_.source, node.origin), status);
  graph_.nodes.push_back(std::move(node));
  weight_ = weight;
  return graph_.size() - 1;
}

absl::Status GraphBuilder::AdmitConstant(const TensorView& value) {
  const int64_t total = CheckedAdd(constant_bytes_, DenseBytes(value.dtype, value.shape))
                            .value_or(std::numeric_limits<int64_t>::max());
  SMELT_RETURN_IF_ERROR(CheckLimit(graph_.limits, &Limits::constant_bytes, total, "the constants"));
  constant_bytes_ = total;
  return absl::OkStatus();
}

absl::Status GraphBuilder::AddOutput(GraphOutput output, int line) {
  const std::string context =
      absl::StrCat(FilePlace(graph_.source, line), "output ", Quoted(output.name));
  if (output.node < 0 || output.node >= graph_.size()) {
    return UserError(context, ": it is not a node of this graph");
  }
  if (output.layout == Layout::kStrided) {
    return UserError(context, ": its layout must be row_major or column_major; found strided");
  }
  if (output.alias) {
    const int alias = *output.alias;
    if (alias < 0 || alias >= graph_.inputs.size())
      return UserError(context, ": its alias is not an input");
    if (const auto other = aliased_.find(alias); other != aliased_.end()) {
      return UserError(context, ": input ", Quoted(graph_[graph_.inputs[alias].node].origin.name),
                       " is already the alias of output ",
                       Quoted(graph_.outputs[other->second].name));
    }
    absl::StatusOr<std::vector<Guard>> guards = AliasGuards(graph_, output, alias);
    if (!guards.ok()) return WithContext(context, guards.status());
    AddGuards(*std::move(guards), context);
    aliased_[alias] = graph_.outputs.size();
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
      if (!dim.valid()) return UserError(Quoted(Name(attr)), " ", dim.fault());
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
