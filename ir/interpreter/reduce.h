#ifndef SMELT_IR_INTERPRETER_REDUCE_H_
#define SMELT_IR_INTERPRETER_REDUCE_H_

#include "absl/types/span.h"
#include "ir/graph.h"

namespace smelt {

// Fills `result` with a reduction of `operands`: the data and, if there is one, the mask. Float
// sums are compensated and in long double, so their only error is the final rounding.
void EvaluateReduction(const Node& node, absl::Span<const Tensor> operands,
                       const TensorView& result);

// What a reduction gives for an empty group; min and max give their identity.
Scalar EmptyReduction(const Node& node);

}  // namespace smelt

#endif  // SMELT_IR_INTERPRETER_REDUCE_H_
