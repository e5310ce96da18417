#ifndef SMELT_TESTS_SUPPORT_GRAPH_TEXT_H_
#define SMELT_TESTS_SUPPORT_GRAPH_TEXT_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/graph_builder.h"

namespace smelt {

// Reads statements that end at ";" or at the end of a line:
//
//   x = f32[n,4]; y = reduce_sum(x) axes=[1]; z = add(y, 2); w = neg(i8[2]{3,4}); return z w
//
// Without "return" the last node is the output. `combine` names one elementwise op.
absl::StatusOr<Graph> ParseGraph(absl::string_view text);

// Tensors are written as "f32[2,2]{1,2,3,4}", or as "f32[2,2]{1}" for one value throughout.
Tensor ParseTensor(absl::string_view text);
std::string TensorText(const TensorView& tensor);

// The outputs as nested calls, with "; " between them: "add(reduce_sum(x axes=[1]), 2)". Attributes
// that are false are left out.
std::string OutputFormulae(const Graph& graph);

// A `combine` that applies `op`.
Subgraph CombineWith(ElementOp op, DType dtype);

// A builder with the inputs and nodes of `graph`, at the same positions, and no outputs.
GraphBuilder Reopen(const Graph& graph);

}  // namespace smelt

#endif  // SMELT_TESTS_SUPPORT_GRAPH_TEXT_H_
