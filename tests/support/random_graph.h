#ifndef SMELT_TESTS_SUPPORT_RANDOM_GRAPH_H_
#define SMELT_TESTS_SUPPORT_RANDOM_GRAPH_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/graph.h"

namespace smelt {

enum class GraphFamily : uint8_t {
  // Every op, dtype and layout; ranks to 6; sizes about the vector widths, and some large.
  kAny,
  // The same, but treating the rows along BatchDim() independently.
  kRowwise,
  // Small, with f64 outputs that are differentiable almost everywhere.
  kSmooth,
};

inline Dim BatchDim() { return Dim::Symbol("batch"); }

// A graph, and inputs on which it runs without error.
struct Example {
  uint64_t seed = 0;
  Graph graph;
  std::vector<Tensor> inputs;

  std::vector<TensorView> views() const { return {inputs.begin(), inputs.end()}; }
  // The values of the symbols in the inputs' shapes.
  SymbolValues sizes() const;
};

// Whether graphs of the family can have the op.
bool Includes(GraphFamily family, Op op);

// With `only`, the graph has that op and no more than it takes to make operands for it.
Example RandomExample(GraphFamily family, uint64_t seed, std::optional<Op> only = std::nullopt,
                      int most_ops = 10);

// What it takes to see a failure again: the seed, the graph, and the inputs' shapes and strides.
std::string ToString(const Example& example);

}  // namespace smelt

#endif  // SMELT_TESTS_SUPPORT_RANDOM_GRAPH_H_
