#ifndef SMELT_COMPILER_SCHEDULE_STRIPS_H_
#define SMELT_COMPILER_SCHEDULE_STRIPS_H_

#include <cstdint>
#include <optional>

#include "compiler/schedule/choices.h"
#include "compiler/schedule/group_strips.h"

namespace smelt {

// Where two axes of the root compete, moves one, and any short ones next to it, into a stage of its
// own, to be run in strips under the lanes of the other. This keeps a transposing copy in cache,
// and lets a reduction over pairs of rows use each operand several times for one load.
//
//   for m, n: { for k: s += abs(a[m,k] - b[n,k]); c[m,n] = s }   =>   for n: for m: { the same }
std::optional<Strips> SplitOffStrips(Kernel& kernel, const SizeGuess& guess,
                                     const Thresholds& thresholds);

// The same for a transposition of groups along these axes.
Strips SplitOffStrips(Kernel& kernel, const GroupAxes& axes, const Thresholds& thresholds);

// Once the lanes are chosen, lengthens the strips to whole steps, both of their stage and of a
// transposition. Only the last strip may end in a tail.
void RoundStripsToSteps(Choices& choices);

// Whether a copy has fewer strips than steps, and not many. Threads would take neighbouring strips
// at the same time, and share cache lines in every row, so the steps should be the outer loop.
bool HasFewStrips(const Choices& choices);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_STRIPS_H_
