// Whether views share a byte. Interleaved views, such as two columns of one matrix, do not.
//
// The exact answer can take exponential time, so for strides too tangled to settle quickly the
// answer is yes. Views must have passed CheckView. Nothing here allocates.

#ifndef SMELT_RUNTIME_RUN_OVERLAP_H_
#define SMELT_RUNTIME_RUN_OVERLAP_H_

#include "ir/types/tensor.h"

namespace smelt {

bool Overlap(const TensorView& a, const TensorView& b);

// Whether two of the view's elements share a byte.
bool OverlapsItself(const TensorView& view);

// Whether each element of one is the same element of the other.
bool SameElements(const TensorView& a, const TensorView& b);

}  // namespace smelt

#endif  // SMELT_RUNTIME_RUN_OVERLAP_H_
