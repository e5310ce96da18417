#ifndef SMELT_COMPILER_KERNEL_SIZE_GUESS_H_
#define SMELT_COMPILER_KERNEL_SIZE_GUESS_H_

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "compiler/kernel/kernel.h"
#include "ir/graph.h"

namespace smelt {

// Likely values for symbolic sizes and strides. Heuristics rest on them; legality never does.
class SizeGuess {
 public:
  // A symbol has the graph's typical size, or else at least tuning::kTypicalSize. The axes whose
  // strides are open are taken to lie in row-major order, outside the others.
  explicit SizeGuess(const Graph& graph);

  // The same, for code that runs only if exactly this size is at most `most`.
  SizeGuess Assuming(const Dim& size, int64_t likely, int64_t most) const;

  // The same, but the strided inputs of this rank have these axes in this order, outermost first.
  SizeGuess WithMemoryOrder(const Graph& graph, int rank, const std::vector<int>& axes) const;

  // The same, with this likely value for a symbol.
  SizeGuess With(const Dim& symbol, int64_t likely) const;

  // Whether it is the symbolic innermost size of an input or an output, and may well turn out
  // tiny.
  bool MayBeTiny(const Dim& size) const { return std::ranges::count(tiny_, size) > 0; }

  // The symbols of these sizes for which the graph gives no typical size, once each.
  std::vector<Dim> GuessedSymbols(absl::Span<const Dim> sizes) const;

  double operator()(const Dim& dim) const;
  // What `dim` is sure not to exceed.
  std::optional<int64_t> Limit(const Dim& dim) const;

 private:
  std::shared_ptr<const SymbolValues> likely_;
  std::vector<Dim> tiny_;
  // The symbols that have a typical size.
  std::vector<Dim> given_;
  struct Assumption {
    Dim size;
    int64_t likely;
    int64_t most;
  };
  // The latest comes first.
  std::vector<Assumption> assumptions_;
};

// For each axis, the bytes between neighbours in the largest tensor that varies along it, or
// infinity if none does.
std::vector<double> MemoryDistances(const Kernel& kernel, const SizeGuess& guess);

}  // namespace smelt

#endif  // SMELT_COMPILER_KERNEL_SIZE_GUESS_H_
