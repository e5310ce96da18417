#ifndef SMELT_RUNTIME_EQUAL_CONSTANTS_H_
#define SMELT_RUNTIME_EQUAL_CONSTANTS_H_

#include "ir/types/tensor.h"

namespace smelt {

// Gives a tensor on the memory of an earlier constant with the same bytes, if one is still in use,
// and otherwise `dense` itself. So programs with the same weights hold them once. Nothing may write
// to either tensor afterwards.
Tensor ShareIfEqual(Tensor dense);

}  // namespace smelt

#endif  // SMELT_RUNTIME_EQUAL_CONSTANTS_H_
