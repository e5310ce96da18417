#ifndef SMELT_COMPILER_FUSION_SHARE_REDUCTIONS_H_
#define SMELT_COMPILER_FUSION_SHARE_REDUCTIONS_H_

#include "compiler/kernel/kernel.h"

namespace smelt {

// Drops each reduction whose result another of its stage has too.
//
//   result0 <- reduce_max x; result1 <- argmax x   =>   result0 <- argmax x, whose second result
//                                                        is the maximum
//
// The elements and the indices of a ranking come from one reduction too.
void ShareReductions(Kernel& kernel);

}  // namespace smelt

#endif  // SMELT_COMPILER_FUSION_SHARE_REDUCTIONS_H_
