#include "ir/shapes/equalities.h"

#include <algorithm>
#include <ranges>

#include "ir/shapes/axes.h"
#include "ir/types/hash_tables.h"

namespace smelt {

std::vector<std::string> OrderedSymbols(const Graph& graph) {
  std::vector<std::string> symbols;
  HashSet<absl::string_view> seen;
  for (const GraphInput& input : graph.inputs) {
    for (const Dim& size : graph[input.node].type.shape) {
      const std::optional<absl::string_view> symbol = size.symbol();
      if (symbol && seen.insert(*symbol).second) symbols.emplace_back(*symbol);
    }
  }
  return symbols;
}

Equalities::Equalities(const Graph& graph) : symbols_(OrderedSymbols(graph)) {
  LearnAll(graph.guards);
}

void Equalities::Learn(const Dim& left, const Dim& right) {
  const Dim difference = Canonical(left - right);
  const std::vector<std::string> used = difference.Symbols();
  if (used.empty()) return;
  for (const std::string& symbol : std::views::reverse(symbols_)) {
    if (!std::ranges::binary_search(used, symbol)) continue;
    const auto with = [&](const Dim& dim, const Dim& value) {
      return dim.Replace(
          [&](absl::string_view name) { return name == symbol ? value : Dim::Symbol(name); });
    };
    // The difference must be factor * (symbol - value).
    const Dim rest = with(difference, 0);
    const Dim factor = with(difference, 1) - rest;
    const bool is_positive = factor.IsNonNegative();
    if (factor == 0 || IsClamped(factor) || !(is_positive || (0 - factor).IsNonNegative()))
      continue;
    const Dim value = is_positive ? (0 - rest) / factor : rest / (0 - factor);
    if (!value.valid() || difference != factor * (Dim::Symbol(symbol) - value)) continue;
    // That is the very case that is left out.
    if (value == 0 && !factor.is_constant()) continue;
    for (auto& [other, known] : values_) known = with(known, value);
    values_[symbol] = value;
    return;
  }
}

void Equalities::LearnAll(absl::Span<const Guard> guards) {
  // What one guard settles may make an earlier one simple enough.
  for (int round = 0; round < 2; ++round) {
    for (const Guard& guard : guards) {
      if (guard.kind == Guard::Kind::kEqual) Learn(guard.left, guard.right);
    }
  }
}

Dim Equalities::Canonical(const Dim& size) const {
  if (values_.empty()) return size;
  return size.Replace([&](absl::string_view name) {
    const auto found = values_.find(name);
    return found != values_.end() ? found->second : Dim::Symbol(name);
  });
}

std::string Equalities::FirstEqual(const std::string& symbol) const {
  const auto own = values_.find(symbol);
  if (own == values_.end()) return symbol;
  const auto first = std::ranges::find_if(symbols_, [&](const std::string& other) {
    const auto found = values_.find(other);
    return found != values_.end() ? found->second == own->second : own->second.symbol() == other;
  });
  return *first;
}

void DeduceSizes(const Graph& graph, SymbolValues& sizes) {
  if (graph.guards.empty()) return;
  Equalities equalities(OrderedSymbols(graph));
  const auto known = [&](const Dim& size) {
    return size.Substitute([&](absl::string_view name) { return sizes.Find(name); });
  };
  std::vector<Guard> guards;
  guards.reserve(graph.guards.size());
  for (const Guard& guard : graph.guards)
    guards.push_back({guard.kind, known(guard.left), known(guard.right)});
  equalities.LearnAll(guards);
  for (const Node& node : graph.nodes) {
    if (node.op != Composite::kStretch) continue;
    const Shape own = PadToRank(graph[node.operands.front()].type.shape, node.type.rank());
    for (int axis = 0; axis < node.type.rank(); ++axis) {
      if (own[axis].symbol()) equalities.Learn(known(own[axis]), known(node.type.shape[axis]));
    }
  }
  for (const std::string& symbol : equalities.symbols()) {
    const int64_t size = equalities.Canonical(Dim::Symbol(symbol)).constant().value_or(-1);
    if (size >= 0 && !sizes.Find(symbol)) sizes.Set(symbol, size);
  }
}

}  // namespace smelt
