#ifndef SMELT_COMPILER_LOWERING_TRANSPOSE_H_
#define SMELT_COMPILER_LOWERING_TRANSPOSE_H_

#include "compiler/lowering/evaluator.h"
#include "compiler/tree/tree.h"

namespace smelt {

// Runs a transposition for the point's lanes. Squares go
// through registers, so every access is contiguous.
void Transpose(Frame& frame, const Evaluator& evaluator, const Kernel& kernel,
               const tree::Transposition& by_indices, const Range& indices, const Point& point);

}  // namespace smelt

#endif  // SMELT_COMPILER_LOWERING_TRANSPOSE_H_
