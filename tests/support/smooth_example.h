#ifndef SMELT_TESTS_SUPPORT_SMOOTH_EXAMPLE_H_
#define SMELT_TESTS_SUPPORT_SMOOTH_EXAMPLE_H_

#include <cstdint>
#include <string>
#include <utility>

#include "tests/support/graph_text.h"
#include "tests/support/random.h"
#include "tests/support/random_graph.h"

namespace smelt {

// The graph with smooth inputs, for this size of the symbol n.
inline Example SmoothExample(Graph graph, int64_t n) {
  SymbolValues symbols;
  symbols.Set("n", n);
  Random random(n);
  Example example = {0, std::move(graph)};
  for (const GraphInput& input : example.graph.inputs) {
    const TensorType& type = example.graph[input.node].type;
    example.inputs.push_back(
        RandomlyLaidOut(random, type.dtype, symbols.Evaluate(type.shape).value(), input.layout));
    FillSmoothly(random, example.inputs.back());
  }
  return example;
}

}  // namespace smelt

#endif  // SMELT_TESTS_SUPPORT_SMOOTH_EXAMPLE_H_
