#ifndef SMELT_IR_INTERPRETER_INTERPRETER_H_
#define SMELT_IR_INTERPRETER_INTERPRETER_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/graph.h"

namespace smelt {

// The reference meaning of a graph: node by node, element by element, with no regard for speed.
// Takes any graph that GraphBuilder made. The outputs have their declared layouts.
absl::StatusOr<std::vector<Tensor>> Interpret(const Graph& graph,
                                              absl::Span<const TensorView> inputs);

// The graph that Interpret evaluates: one without composites, `grad` or `reduce_grad`.
absl::StatusOr<Graph> ToPrimitives(const Graph& graph);

}  // namespace smelt

#endif  // SMELT_IR_INTERPRETER_INTERPRETER_H_
