#ifndef SMELT_IR_DERIVATIVES_REDUCE_GRAD_H_
#define SMELT_IR_DERIVATIVES_REDUCE_GRAD_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "ir/rewrite/rewriter.h"

namespace smelt {

// Writes each `reduce_grad` with elementwise nodes and reductions.
//
//   g = reduce_grad(dy, x, of=mean, axes=[1])   =>   g = broadcast_to(unsqueeze(dy) / dim(x, 1))
//
// Where a formula needs the reduction's own result it computes it anew, for Simplify to share.
absl::StatusOr<Graph> LowerReduceGrads(const Graph& graph);

namespace formula {

// What a `reduce_grad` with these operands and canonical attributes stands for.
NodeRef ReduceGradient(const NodeRefs& operands, const Attributes& attributes);

}  // namespace formula
}  // namespace smelt

#endif  // SMELT_IR_DERIVATIVES_REDUCE_GRAD_H_
