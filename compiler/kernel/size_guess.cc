#include "compiler/kernel/size_guess.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <ranges>
#include <utility>

#include "compiler/machine.h"
#include "ir/types/hash_tables.h"

namespace smelt {
namespace {

constexpr int64_t kBeyondMemory = int64_t{1} << 50;

int64_t Evaluate(const Dim& dim, const SymbolValues& known) {
  const auto lookup = [&](absl::string_view name) -> std::optional<int64_t> {
    return known.Find(name).value_or(tuning::kTypicalSize);
  };
  return dim.Evaluate(lookup).value_or(kBeyondMemory);
}

// A model that shrinks an axis many times over, as one for speech does, is meant for long ones.
void GuessLongAxes(const Graph& graph, SymbolValues& likely) {
  HashSet<Dim> seen;
  for (const Node& node : graph.nodes) {
    for (const Dim& size : node.type.shape) {
      if (size.is_constant() || size.symbol() || !seen.insert(size).second) continue;
      const std::vector<std::string> symbols = size.Symbols();
      const auto at = [&](int64_t value) {
        return size.Evaluate([&](absl::string_view) { return value; }).value_or(0);
      };
      if (symbols.size() != 1 || graph.typical_sizes.contains(symbols.front()) ||
          at(tuning::kMostTypicalSize) < tuning::kLeastShrunkSize)
        continue;
      int64_t value = likely.Find(symbols.front()).value_or(tuning::kTypicalSize);
      while (value < tuning::kMostTypicalSize && at(value) < tuning::kLeastShrunkSize) value *= 2;
      likely.Set(symbols.front(), value);
    }
  }
}

// Where an axis and its windows both have symbolic sizes, equal guesses would leave a single
// window.
void GuessSlidAxes(const Graph& graph, SymbolValues& likely) {
  for (const Node& node : graph.nodes) {
    if (node.op != OpKind::kWindow) continue;
    for (const int64_t axis : node.attributes.Get<Axes>(Attr::kAxes)) {
      const Dim& count = node.type.shape[axis];
      const std::vector<std::string> symbols = count.Symbols();
      for (const std::string& symbol : symbols) {
        if (symbols.size() < 2 || graph.typical_sizes.contains(symbol) ||
            Evaluate(count, likely) > 1)
          continue;
        SymbolValues longer = likely;
        longer.Set(symbol, tuning::kTypicalSlidSize);
        if (Evaluate(count, longer) > 1) likely = std::move(longer);
      }
    }
  }
}

void GuessStrides(const Graph& graph, int input, SymbolValues& likely) {
  const TensorType& type = graph[graph.inputs[input].node].type;
  const std::vector<Dim> strides = StridesOf(graph, input);
  const auto is_open = [&](int axis) { return strides[axis] == StrideSymbol(input, axis); };
  int64_t next = ByteSize(type.dtype);
  for (int axis = 0; axis < type.rank(); ++axis) {
    const Dim span = strides[axis] * type.shape[axis];
    if (!is_open(axis)) next = std::max({next, Evaluate(span, likely), Evaluate(0 - span, likely)});
  }
  for (int axis = type.rank() - 1; axis >= 0; --axis) {
    if (!is_open(axis)) continue;
    likely.Set(strides[axis].ToString(), next);
    next = Evaluate(next * type.shape[axis], likely);
  }
}

// Each costs compile time, and a large model's inputs have known forms.
std::vector<Dim> InnermostSymbols(const Graph& graph) {
  std::vector<Dim> sizes;
  if (graph.size() > tuning::kMostNodesWithTinySizes) return sizes;
  const auto consider = [&](NodeId id, Layout layout) {
    const Shape& shape = graph[id].type.shape;
    if (shape.size() < 2) return;
    const Dim& size = layout == Layout::kColumnMajor ? shape.front() : shape.back();
    if (!size.symbol()) return;
    const auto typical = graph.typical_sizes.find(size.ToString());
    if (typical == graph.typical_sizes.end() || typical->second < tuning::kWideSide)
      sizes.push_back(size);
  };
  for (const GraphInput& input : graph.inputs) consider(input.node, input.layout);
  for (const GraphOutput& output : graph.outputs) {
    if (graph[output.node].op.kind() != OpKind::kReduce) consider(output.node, output.layout);
  }
  return sizes;
}

}  // namespace

SizeGuess::SizeGuess(const Graph& graph) : tiny_(InnermostSymbols(graph)) {
  auto likely = std::make_shared<SymbolValues>();
  for (const auto& [symbol, size] : graph.typical_sizes) {
    likely->Set(symbol, size);
    given_.push_back(Dim::Symbol(symbol));
  }
  GuessLongAxes(graph, *likely);
  GuessSlidAxes(graph, *likely);
  for (int input = 0; input < std::ssize(graph.inputs); ++input) {
    if (graph.inputs[input].layout == Layout::kStrided) GuessStrides(graph, input, *likely);
  }
  likely_ = std::move(likely);
}

SizeGuess SizeGuess::WithMemoryOrder(const Graph& graph, int rank,
                                     const std::vector<int>& axes) const {
  auto likely = std::make_shared<SymbolValues>(*likely_);
  for (int other = 0; other < std::ssize(graph.inputs); ++other) {
    const TensorType& type = graph[graph.inputs[other].node].type;
    if (graph.inputs[other].layout != Layout::kStrided || type.rank() != rank) continue;
    int64_t next = ByteSize(type.dtype);
    for (const int own : std::views::reverse(axes)) {
      likely->Set(StrideSymbol(other, own).ToString(), next);
      next = Evaluate(next * type.shape[own], *likely);
    }
  }
  SizeGuess guess = *this;
  guess.likely_ = std::move(likely);
  return guess;
}

SizeGuess SizeGuess::With(const Dim& symbol, int64_t likely) const {
  auto values = std::make_shared<SymbolValues>(*likely_);
  values->Set(symbol.ToString(), likely);
  SizeGuess guess = *this;
  guess.likely_ = std::move(values);
  return guess;
}

SizeGuess SizeGuess::Assuming(const Dim& size, int64_t likely, int64_t most) const {
  SizeGuess guess = *this;
  guess.assumptions_.insert(guess.assumptions_.begin(), {size, likely, most});
  return guess;
}

std::vector<Dim> SizeGuess::GuessedSymbols(absl::Span<const Dim> sizes) const {
  std::vector<Dim> symbols;
  for (const Dim& size : sizes) {
    for (const std::string& name : size.Symbols()) {
      const Dim symbol = Dim::Symbol(name);
      if (std::ranges::count(given_, symbol) + std::ranges::count(symbols, symbol) == 0)
        symbols.push_back(symbol);
    }
  }
  return symbols;
}

double SizeGuess::operator()(const Dim& dim) const {
  if (const std::optional<int64_t> fixed = dim.constant()) return static_cast<double>(*fixed);
  for (const auto& [size, likely, most] : assumptions_) {
    // A number needs no guess, and 1 would divide `dim` without end.
    if (size.is_constant()) continue;
    const Dim factor = dim / size;
    if (dim.valid() && factor * size == dim) return static_cast<double>(likely) * (*this)(factor);
  }
  return static_cast<double>(Evaluate(dim, *likely_));
}

std::optional<int64_t> SizeGuess::Limit(const Dim& dim) const {
  const auto assumed = std::ranges::find(assumptions_, dim, &Assumption::size);
  return assumed != assumptions_.end() ? assumed->most : dim.constant();
}

std::vector<double> MemoryDistances(const Kernel& kernel, const SizeGuess& guess) {
  std::vector<double> distances(kernel.extents.size(), std::numeric_limits<double>::infinity());
  std::vector<double> largest(kernel.extents.size(), -1);
  const auto consider = [&](const Affine& position, DType dtype) {
    double bytes = ByteSize(dtype);
    for (const Affine::Term& term : position.axes) bytes *= guess(kernel.extents[term.variable]);
    for (const auto& [axis, stride] : position.axes) {
      if (bytes <= largest[axis]) continue;
      largest[axis] = bytes;
      distances[axis] = std::abs(guess(stride));
    }
  };
  // Stores come first and so win ties: scattering costs more than gathering.
  for (const Stage& stage : kernel.stages) {
    for (const Store& store : stage.stores) {
      if (!store.site.in_row_buffer) consider(store.site.position, kernel.exprs[store.value].dtype);
    }
  }
  for (const Expr& expr : kernel.exprs) {
    if (expr.kind == Expr::Kind::kLoad) consider(expr.position, expr.dtype);
  }
  return distances;
}

}  // namespace smelt
