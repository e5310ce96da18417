#include "compiler/passes/fix_strides.h"

#include <algorithm>
#include <set>

#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

absl::Status FixStride(const FixedStride& fixed, const std::set<std::string>& symbols,
                       Graph& graph) {
  const auto input = std::ranges::find(graph.inputs, fixed.input, [&](const GraphInput& own) {
    return graph[own.node].origin.name;
  });
  if (input == graph.inputs.end()) return UserError("the graph has no input ", Quoted(fixed.input));
  const Node& node = graph[input->node];
  const std::string subject = absl::StrCat("input ", Quoted(fixed.input), ": ");
  if (input->layout != Layout::kStrided)
    return UserError(subject, R"(a stride can be fixed only if its layout is "strided")");
  if (fixed.axis < 0 || fixed.axis >= node.type.rank())
    return UserError(subject, ToString(node.type), " has no axis ", fixed.axis);
  if (!fixed.bytes.valid()) return UserError(subject, "a stride ", fixed.bytes.fault());
  for (const std::string& symbol : fixed.bytes.Symbols()) {
    if (!symbols.contains(symbol))
      return UserError(subject, "a stride uses ", Quoted(symbol),
                       ", which is no symbol of the graph");
  }

  const auto position = static_cast<int>(input - graph.inputs.begin());
  const Dim symbol = StrideSymbol(position, static_cast<int>(fixed.axis));
  input->strides = StridesOf(graph, position);
  if (input->strides[fixed.axis] != symbol)
    return UserError(subject, "the stride of axis ", fixed.axis, " is given twice");
  // A known stride is counted in elements when lanes are picked from a vector.
  if (IsMultiple(fixed.bytes, ByteSize(node.type.dtype))) input->strides[fixed.axis] = fixed.bytes;
  // A stride that reaches no second element does not count.
  Dim counts = OneIfPositive(node.type.shape[fixed.axis] - 1);
  for (const Dim& size : node.type.shape) counts = Min(counts, size);
  graph.guards.push_back(
      {Guard::Kind::kEqual, symbol * counts, fixed.bytes * counts,
       absl::StrCat(FilePlace(graph.source, 0), subject,
                    "the code was compiled for another stride along axis ", fixed.axis)});
  return absl::OkStatus();
}

}  // namespace

absl::Status FixStrides(absl::Span<const FixedStride> strides, const SymbolValues& fixed_symbols,
                        Graph& graph) {
  if (strides.empty()) return absl::OkStatus();
  const std::set<std::string> symbols = SymbolsOf(SignatureOf(graph));
  for (FixedStride fixed : strides) {
    fixed.bytes =
        fixed.bytes.Substitute([&](absl::string_view name) { return fixed_symbols.Find(name); });
    SMELT_RETURN_IF_ERROR(FixStride(fixed, symbols, graph));
  }
  return absl::OkStatus();
}

}  // namespace smelt
