#ifndef SMELT_COMPILER_LOOPS_ALIGNMENT_H_
#define SMELT_COMPILER_LOOPS_ALIGNMENT_H_

#include <vector>

#include "compiler/loops/function.h"

namespace smelt::loops {

// For each instruction, a power of two up to `most` that its value is sure to be a multiple of. It
// is 1 for all but scalar i64.
std::vector<int> KnownFactors(const Function& function, int most);

}  // namespace smelt::loops

#endif  // SMELT_COMPILER_LOOPS_ALIGNMENT_H_
