#ifndef SMELT_IR_INTERPRETER_EVALUATE_H_
#define SMELT_IR_INTERPRETER_EVALUATE_H_

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/graph.h"

namespace smelt {

// The value of one primitive node of `graph`, given those of its operands; `dim` needs none. The
// result may be a view of an operand. Messages do not name the node.
absl::StatusOr<Tensor> EvaluateNode(const Graph& graph, const Node& node,
                                    absl::Span<const Tensor> operands, const SymbolValues& symbols);

}  // namespace smelt

#endif  // SMELT_IR_INTERPRETER_EVALUATE_H_
