#include "frontends/onnx/broadcasts.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace smelt::onnx_import {
namespace {

// Sizes of one symbol are compared for so many of its values.
constexpr int64_t kSampledValues = 1024;

bool IsOneAtMost(const Dim& size) { return (1 - size).IsNonNegative(); }

}  // namespace

Broadcasts::Broadcasts(const Broadcasts& trial, const Graph& of_trial) : is_trial_(false) {
  std::vector<std::string> symbols = OrderedSymbols(of_trial);
  for (const Pair& pair : trial.pairs_) symbols.push_back(pair.result.ToString());
  equalities_ = Equalities(std::move(symbols));
  equalities_.LearnAll(of_trial.guards);
  for (const auto& [a, b, result] : trial.pairs_)
    pairs_of_trial_.push_back(
        {equalities_.Canonical(a), equalities_.Canonical(b), equalities_.Canonical(result)});
}

bool Broadcasts::MayBeOneAlone(const Dim& size, const Dim& other) const {
  if (size.is_constant() || size == other || other == 1) return false;
  const Dim own = equalities_.Canonical(size);
  const Dim rival = equalities_.Canonical(other);
  if (own == rival || (own - 2).IsNonNegative()) return false;
  if (const auto sources = sources_.find(size.ToString()); sources != sources_.end())
    return !sources->second.contains(other.ToString());
  const std::vector<std::string> symbols = own.Symbols();
  // No model means a sum or a product of sizes to broadcast.
  if (symbols.size() > 1) return IsOneAtMost(own);
  if (!std::ranges::includes(symbols, rival.Symbols())) return true;
  for (int64_t value = 0; value < kSampledValues; ++value) {
    const auto lookup = [&](absl::string_view /*name*/) { return value; };
    if (own.Evaluate(lookup) == 1 && rival.Evaluate(lookup) != 1) return true;
  }
  return false;
}

Dim Broadcasts::Result(const Dim& a, const Dim& b) {
  if (a == 1 || b == 1) return a == 1 ? b : a;
  if (!MayBeOneAlone(a, b)) return b.is_constant() ? b : a;
  if (!MayBeOneAlone(b, a) || IsOneAtMost(a)) return b;
  return IsOneAtMost(b) ? a : ResultOfEither(a, b);
}

Dim Broadcasts::ResultOfEither(const Dim& a, const Dim& b) {
  const auto find = [](const std::vector<Pair>& pairs, const Dim& x, const Dim& y) {
    return std::ranges::find_if(pairs, [&](const Pair& pair) {
      return (pair.a == x && pair.b == y) || (pair.a == y && pair.b == x);
    });
  };
  if (const auto known = find(pairs_, a, b); known != pairs_.end()) return known->result;
  const auto tried = find(pairs_of_trial_, equalities_.Canonical(a), equalities_.Canonical(b));
  for (const Dim& size : {a, b}) {
    if (tried != pairs_of_trial_.end() && tried->result == equalities_.Canonical(size)) return size;
  }

  const Dim result = is_trial_ ? Dim::Symbol(absl::StrCat("broadcast.", pairs_.size()))
                               : Max(a, b) * Min(Min(a, b), 1);
  pairs_.push_back({a, b, result});
  std::set<std::string>& sources = sources_[result.ToString()];
  for (const std::string& size : {a.ToString(), b.ToString()}) {
    sources.insert(size);
    if (const auto deeper = sources_.find(size); deeper != sources_.end())
      sources.insert(deeper->second.begin(), deeper->second.end());
  }
  return result;
}

}  // namespace smelt::onnx_import
