#include "ir/graph.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

void SpellSliceBounds(const Dim& size, Attributes& attributes) {
  const Dim start = attributes.Get<Dim>(Attr::kStart);
  const Dim length = attributes.Get<Dim>(Attr::kLength);
  const int64_t step = attributes.Get<int64_t>(Attr::kStep);
  const Dim stop = start + length * step;
  attributes.Erase(Attr::kLength);
  // Going backwards a bound may lie before the first element, which only a count from the end says.
  const auto spell = [&](const Dim& bound) {
    return step > 0 || bound.IsNonNegative() ? bound : bound - size;
  };
  attributes.Set(Attr::kStart, spell(start));
  attributes.Set(Attr::kStop, spell(stop));
}

}  // namespace

Signature SignatureOf(const Graph& graph) {
  Signature signature{.source = graph.source, .guards = graph.guards};
  for (const GraphInput& input : graph.inputs) {
    const Node& node = graph[input.node];
    signature.inputs.push_back({node.origin.name, node.type, input.layout});
  }
  for (const GraphOutput& output : graph.outputs) {
    signature.outputs.push_back(
        {output.name, graph[output.node].type, output.layout, output.alias});
  }
  return signature;
}

std::vector<Dim> StridesOf(const Graph& graph, int input) {
  std::vector<Dim> strides = graph.inputs[input].strides;
  while (std::ssize(strides) < graph[graph.inputs[input].node].type.rank())
    strides.push_back(StrideSymbol(input, static_cast<int>(strides.size())));
  return strides;
}

int64_t Weight(const Node& node) {
  constexpr int64_t kOrdinaryOperands = 3;
  constexpr int64_t kOrdinaryBytes = 256;
  // Every pass does arithmetic on a node's sizes, which takes time by their text.
  constexpr int64_t kSymbolBytesPerNode = 4;
  int64_t symbol_bytes = 0;
  for (const Dim& size : node.type.shape)
    symbol_bytes += size.is_constant() ? 0 : std::ssize(size.ToString());
  const Subgraph* combine = node.attributes.Find<Subgraph>(Attr::kCombine);
  return std::max<int64_t>(1, std::ssize(node.operands) + 1 - kOrdinaryOperands) +
         ((std::ssize(node.origin.name) + std::ssize(node.origin.op)) / kOrdinaryBytes) +
         (std::max<int64_t>(0, symbol_bytes - kOrdinaryBytes) / kSymbolBytesPerNode) +
         (combine != nullptr ? (*combine)->size() : 0);
}

Attributes FileAttributes(const Graph& graph, const Node& node) {
  Attributes attributes = node.attributes;
  if (IsArgReduction(node.op)) {
    const Axes& axes = node.attributes.Get<Axes>(Attr::kAxes);
    if (axes.size() == 1) attributes.Set(Attr::kAxis, axes.front());
    attributes.Erase(Attr::kAxes);
  } else if (node.op == OpKind::kSlice) {
    const Shape& shape = graph[node.operands.front()].type.shape;
    SpellSliceBounds(shape[attributes.Get<int64_t>(Attr::kAxis)], attributes);
  }
  return attributes;
}

std::vector<bool> NeededNodes(const Graph& graph) {
  std::vector<bool> needed(graph.size());
  for (const GraphOutput& output : graph.outputs) needed[output.node] = true;
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (!needed[id] || graph[id].op == OpKind::kDim) continue;
    for (const NodeId operand : graph[id].operands) needed[operand] = true;
  }
  return needed;
}

std::vector<bool> LiveNodes(const Graph& graph) {
  std::vector<bool> live(graph.size());
  for (const GraphInput& input : graph.inputs) live[input.node] = true;
  for (const GraphOutput& output : graph.outputs) live[output.node] = true;
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (!live[id]) continue;
    for (const NodeId operand : graph[id].operands) live[operand] = true;
  }
  return live;
}

void DropUnusedInputs(Graph& graph) {
  const std::vector<GraphInput> inputs = std::exchange(graph.inputs, {});
  std::vector<bool> live = LiveNodes(graph);
  std::set<std::string> lacking;
  const auto use = [&](absl::Span<const Dim> sizes) {
    for (const Dim& size : sizes)
      std::ranges::copy(size.Symbols(), std::inserter(lacking, lacking.end()));
  };
  for (const Guard& guard : graph.guards) use({guard.left, guard.right});
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!live[id]) continue;
    use(graph[id].type.shape);
    for (const auto& [attr, value] : graph[id].attributes.entries()) {
      if (const auto* size = std::get_if<Dim>(&value)) use({*size});
      if (const auto* sizes = std::get_if<Shape>(&value)) use(*sizes);
    }
  }
  const auto supplies = [&](const GraphInput& input) {
    size_t count = 0;
    for (const Dim& size : graph[input.node].type.shape)
      count += lacking.erase(std::string(size.symbol().value_or("")));
    return count > 0;
  };
  for (const GraphInput& input : inputs) {
    if (live[input.node]) supplies(input);
  }
  for (const GraphInput& input : inputs) {
    live[input.node] = live[input.node] || supplies(input);
    if (live[input.node]) graph.inputs.push_back(input);
  }
  KeepOnly(live, graph);
  const std::set<std::string> symbols = SymbolsOf(SignatureOf(graph));
  std::erase_if(graph.typical_sizes,
                [&](const auto& size) { return !symbols.contains(size.first); });
}

void RenumberPorts(const std::vector<NodeId>& new_ids, Graph& graph) {
  for (GraphInput& input : graph.inputs) input.node = new_ids[input.node];
  for (GraphOutput& output : graph.outputs) output.node = new_ids[output.node];
}

void KeepOnly(const std::vector<bool>& live, Graph& graph) {
  std::vector<NodeId> new_ids(graph.size(), -1);
  std::vector<Node> kept;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!live[id]) continue;
    new_ids[id] = static_cast<NodeId>(kept.size());
    kept.push_back(std::move(graph.nodes[id]));
    for (NodeId& operand : kept.back().operands) operand = new_ids[operand];
  }
  graph.nodes = std::move(kept);
  RenumberPorts(new_ids, graph);
}

std::string FilePlace(absl::string_view source, int line) {
  std::string text = Printable(source);
  if (line > 0) absl::StrAppend(&text, text.empty() ? "line " : ":", line);
  return text.empty() ? text : text + ": ";
}

std::string Describe(absl::string_view source, const Origin& origin) {
  std::string text = FilePlace(source, origin.line);
  if (origin.op == Name(OpKind::kInput)) return absl::StrCat(text, "input ", Quoted(origin.name));
  absl::StrAppend(&text, "node", origin.name.empty() ? "" : " " + Quoted(origin.name));
  if (!origin.op.empty()) absl::StrAppend(&text, " (", Printable(origin.op), ")");
  return text;
}

}  // namespace smelt
