#ifndef SMELT_IR_SHAPES_EQUALITIES_H_
#define SMELT_IR_SHAPES_EQUALITIES_H_

#include <map>
#include <string>

#include "absl/functional/function_ref.h"
#include "ir/graph.h"

namespace smelt {

// What some guards say of the symbols: that one equals another, a number or a sum of others.
class Equalities {
 public:
  // Of two equal symbols, it keeps the one that comes first in `symbols`.
  explicit Equalities(std::vector<std::string> symbols) : symbols_(std::move(symbols)) {}
  // Those of the graph's guards, with its symbols in the order of its inputs.
  explicit Equalities(const Graph& graph);

  // Takes note if that settles a symbol. A common factor is taken not to be 0.
  void Learn(const Dim& left, const Dim& right);
  void LearnAll(absl::Span<const Guard> guards);

  // Equal for sizes that are known to be equal.
  Dim Canonical(const Dim& size) const;
  // The first symbol that is known to equal this one.
  std::string FirstEqual(const std::string& symbol) const;

  const std::vector<std::string>& symbols() const { return symbols_; }

 private:
  std::vector<std::string> symbols_;
  // No value uses a symbol that has one.
  std::map<std::string, Dim, std::less<>> values_;
};

// In the order in which the inputs first use them.
std::vector<std::string> OrderedSymbols(const Graph& graph);

// Adds the sizes that follow from those given. A size that may be 1 or equal to another is taken to
// be equal.
void DeduceSizes(const Graph& graph, SymbolValues& sizes);

}  // namespace smelt

#endif  // SMELT_IR_SHAPES_EQUALITIES_H_
