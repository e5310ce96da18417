#include "tests/compiler/hunt/shrink.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "ir/interpreter/cursor.h"
#include "ir/interpreter/interpreter.h"

namespace smelt {
namespace {

// Gives nothing if it does not apply.
using Cut = std::function<std::optional<Example>(Example)>;

// Keeps an unused input only if no other has one of its symbols.
Example WithoutDeadNodes(Example example) {
  Graph& graph = example.graph;
  // An alias is a position among the inputs.
  const bool has_alias = std::ranges::any_of(
      graph.outputs, [](const GraphOutput& output) { return output.alias.has_value(); });
  Graph outputs_only = graph;
  outputs_only.inputs.clear();
  const std::vector<bool> used = LiveNodes(outputs_only);
  for (size_t i = graph.inputs.size(); i-- > 0;) {
    if (has_alias || used[graph.inputs[i].node]) continue;
    Example without = example;
    without.graph.inputs.erase(without.graph.inputs.begin() + static_cast<int>(i));
    without.inputs.erase(without.inputs.begin() + static_cast<int>(i));
    if (SymbolsOf(SignatureOf(without.graph)) == SymbolsOf(SignatureOf(graph)))
      example = std::move(without);
  }
  KeepOnly(LiveNodes(graph), graph);
  return example;
}

Cut OnlyOutput(NodeId id) {
  return [id](Example example) -> std::optional<Example> {
    std::vector<GraphOutput>& outputs = example.graph.outputs;
    if (outputs.size() == 1 && outputs[0].node == id && !outputs[0].alias &&
        outputs[0].layout == Layout::kRowMajor)
      return std::nullopt;
    outputs = {{"y", id}};
    return example;
  };
}

Cut WithoutOutput(int position) {
  return [position](Example example) {
    example.graph.outputs.erase(example.graph.outputs.begin() + position);
    return example;
  };
}

// The node becomes an input that holds its value.
Cut AsInput(NodeId id) {
  return [id](Example example) -> std::optional<Example> {
    Graph probe = example.graph;
    probe.outputs = {{"y", id}};
    const absl::StatusOr<std::vector<Tensor>> value = Interpret(probe, example.views());
    Node& node = example.graph.nodes[id];
    const auto can_be_declared = [](const Dim& dim) { return dim.is_constant() || dim.symbol(); };
    if (!value.ok() || !std::ranges::all_of(node.type.shape, can_be_declared)) return std::nullopt;
    node = {OpKind::kInput, {}, {}, node.type, {node.origin.name}};
    example.graph.inputs.push_back({id});
    example.inputs.push_back(value->front());
    return example;
  };
}

// The node's users take `operand` instead.
Cut Bypassed(NodeId id, NodeId operand) {
  return [=](Example example) {
    for (Node& node : example.graph.nodes) std::ranges::replace(node.operands, id, operand);
    for (GraphOutput& output : example.graph.outputs)
      output.node = output.node == id ? operand : output.node;
    return example;
  };
}

Cut WithSize(const std::string& symbol, int64_t size) {
  return [=](Example example) {
    for (size_t i = 0; i < example.inputs.size(); ++i) {
      const GraphInput& input = example.graph.inputs[i];
      const Shape& shape = example.graph[input.node].type.shape;
      for (int axis = 0; axis < std::ssize(shape); ++axis) {
        if (shape[axis] == Dim::Symbol(symbol))
          example.inputs[i] = SlicedView(example.inputs[i], axis, 0, size, 1);
      }
      example.inputs[i] = Tensor::WithLayout(example.inputs[i], input.layout).value();
    }
    return example;
  };
}

Cut RowMajor(size_t input) {
  return [input](Example example) {
    example.graph.inputs[input].layout = Layout::kRowMajor;
    example.inputs[input] = Tensor::CopyOf(example.inputs[input]).value();
    for (GraphOutput& output : example.graph.outputs) output.alias.reset();
    return example;
  };
}

// The deepest first. Each leaves less than there was, so shrinking ends.
std::vector<Cut> CutsOf(const Example& example) {
  const Graph& graph = example.graph;
  std::vector<Cut> cuts;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!graph[id].operands.empty()) cuts.push_back(OnlyOutput(id));
  }
  for (int i = 0; i < std::ssize(graph.outputs) && graph.outputs.size() > 1; ++i)
    cuts.push_back(WithoutOutput(i));
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (!graph[id].operands.empty()) cuts.push_back(AsInput(id));
    for (const NodeId operand : graph[id].operands) {
      if (graph[operand].type == graph[id].type) cuts.push_back(Bypassed(id, operand));
    }
  }
  for (const std::string& symbol : SymbolsOf(SignatureOf(graph))) {
    const int64_t size = example.sizes().Find(symbol).value_or(0);
    for (int64_t less = size / 2; less > 0; less /= 2)
      cuts.push_back(WithSize(symbol, size - less));
  }
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    if (graph.inputs[i].layout != Layout::kRowMajor) cuts.push_back(RowMajor(i));
  }
  return cuts;
}

}  // namespace

Example Shrink(Example example, absl::FunctionRef<bool(const Example&)> fails) {
  const auto helps = [&](const Cut& cut) {
    std::optional<Example> smaller = cut(example);
    if (!smaller) return false;
    Example candidate = WithoutDeadNodes(*std::move(smaller));
    if (!Interpret(candidate.graph, candidate.views()).ok() || !fails(candidate)) return false;
    example = std::move(candidate);
    return true;
  };
  while (std::ranges::any_of(CutsOf(example), helps)) {
  }
  return example;
}

}  // namespace smelt
