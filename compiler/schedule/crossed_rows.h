// Kernels whose short rows neighbour each other along one axis where they are loaded, and along
// another where they or their results are stored, as in a softmax over a transposed image's
// channels.

#ifndef SMELT_COMPILER_SCHEDULE_CROSSED_ROWS_H_
#define SMELT_COMPILER_SCHEDULE_CROSSED_ROWS_H_

#include <optional>

#include "compiler/schedule/choices.h"

namespace smelt {

// Makes one of the two axes the root's innermost, and gives strips of the other.
std::optional<Strips> StripsOfCrossedRows(Kernel& kernel, const SizeGuess& guess,
                                          const Thresholds& thresholds);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_CROSSED_ROWS_H_
