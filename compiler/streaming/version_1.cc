#include "compiler/streaming/version_1.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"

namespace smelt {
namespace {

// Their import was corrected for dtypes other than f32.
constexpr auto kCorrectedOnnxOperators = std::to_array<absl::string_view>(
    {"BatchNormalization", "Gemm", "LayerNormalization", "Pow", "Sum"});

bool HasCorrectedImport(const Node& node) {
  if (node.origin.op == "Range") return node.type.dtype == DType::kF64;
  return node.type.dtype != DType::kF32 &&
         std::ranges::count(kCorrectedOnnxOperators, node.origin.op) > 0;
}

// Its import has since learnt of sizes that are equal, or 1 in some run.
bool HasNewSizes(const Node& node) {
  const auto is_one_at_most = [](const Dim& size) {
    return !size.is_constant() && (1 - size).IsNonNegative();
  };
  return node.op == Composite::kStretch || node.attributes.Holds(Attr::kStrict) ||
         (node.op == OpKind::kBroadcastTo && node.origin.op == "Input") ||
         (node.origin.op == "Slice" && std::ranges::any_of(node.type.shape, is_one_at_most));
}

// It slices or joins slices of a symbolic axis.
bool HasFlattenedSize(const Graph& graph, const Node& node) {
  return (node.op == OpKind::kSlice || node.op == OpKind::kConcat) &&
         std::ranges::any_of(node.operands, [&](NodeId operand) {
           return IsClamped(graph[operand].type.shape[node.attributes.Get<int64_t>(Attr::kAxis)]);
         });
}

}  // namespace

bool IsAsInVersion1(const Graph& graph) {
  return std::ranges::none_of(graph.nodes, [&](const Node& node) {
    return HasCorrectedImport(node) || HasNewSizes(node) || HasFlattenedSize(graph, node);
  });
}

bool IsTracedCopy(const Graph& graph, const Node& node) {
  return node.op == ElementOp::kCast && absl::StartsWith(node.origin.name, "copy.") &&
         node.type.dtype == graph[node.operands[0]].type.dtype;
}

}  // namespace smelt
