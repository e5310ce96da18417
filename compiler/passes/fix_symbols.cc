#include "compiler/passes/fix_symbols.h"

#include <utility>
#include <vector>

#include "ir/rewrite/rewriter.h"
#include "ir/shapes/inference.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

Dim Fixed(const Dim& dim, const SymbolValues& values) {
  return dim.Substitute([&](absl::string_view name) { return values.Find(name); });
}

Shape Fixed(Shape shape, const SymbolValues& values) {
  for (Dim& dim : shape) dim = Fixed(dim, values);
  return shape;
}

Attributes Fixed(const Attributes& attributes, const SymbolValues& values) {
  Attributes fixed = attributes;
  for (const auto& [attr, value] : attributes.entries()) {
    if (const auto* dim = std::get_if<Dim>(&value)) fixed.Set(attr, Fixed(*dim, values));
    if (const auto* shape = std::get_if<Shape>(&value)) fixed.Set(attr, Fixed(*shape, values));
  }
  return fixed;
}

absl::Status CheckValues(const Graph& graph, const SymbolValues& values) {
  for (const GraphInput& input : graph.inputs) {
    for (const Dim& dim : graph[input.node].type.shape) {
      const int64_t size = Fixed(dim, values).constant().value_or(0);
      if (size >= 0) continue;
      return UserError(Describe(graph.source, graph[input.node].origin), ": the size ",
                       Quoted(dim.ToString()), " must be from 0 up; found ", size);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Guard>> OpenGuards(const Graph& graph, const SymbolValues& values) {
  std::vector<Guard> open;
  for (const Guard& guard : graph.guards) {
    Guard fixed{guard.kind, Fixed(guard.left, values), Fixed(guard.right, values), guard.message};
    if (!fixed.left.valid() || !fixed.right.valid() || NeverHolds(fixed)) {
      return UserError(guard.message, "; the fixed sizes would need ", ConditionText(fixed));
    }
    if (!AlwaysHolds(fixed)) open.push_back(std::move(fixed));
  }
  return open;
}

}  // namespace

absl::StatusOr<Graph> FixSymbols(const Graph& graph, const SymbolValues& values) {
  SMELT_RETURN_IF_ERROR(CheckValues(graph, values));
  SMELT_ASSIGN_OR_RETURN(std::vector<Guard> guards, OpenGuards(graph, values));
  Rewriter rewriter(graph);
  const auto rule = [&](NodeId id, const NodeRefs& operands) {
    const Node& node = graph[id];
    if (node.op == OpKind::kInput) {
      return rewriter.AddInput({node.type.dtype, Fixed(node.type.shape, values)});
    }
    return rewriter.Add(node.op, operands, Fixed(node.attributes, values));
  };
  SMELT_ASSIGN_OR_RETURN(Graph fixed, rewriter.Run(rule));
  fixed.guards = std::move(guards);
  return fixed;
}

}  // namespace smelt
