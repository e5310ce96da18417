#ifndef SMELT_COMPILER_LOOPS_SPLIT_VECTORS_H_
#define SMELT_COMPILER_LOOPS_SPLIT_VECTORS_H_

#include "compiler/loops/function.h"
#include "compiler/target.h"

namespace smelt::loops {

// Cuts each vector whose lanes are not a power of two into pieces that are: 24 lanes become 16 and
// 8, and 13 become 8 and 8. LLVM would carry such a vector from one scope to the next as scalars.
// With mask registers, a rest that fits one vector mostly stays whole, so 13 become 16.
// Memory accesses touch no more than they did.
Function SplitOddVectors(const Function& function, const Target& target);

}  // namespace smelt::loops

#endif  // SMELT_COMPILER_LOOPS_SPLIT_VECTORS_H_
