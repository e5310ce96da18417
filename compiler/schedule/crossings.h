// Elementwise kernels that store their elements in another order than they load them.

#ifndef SMELT_COMPILER_SCHEDULE_CROSSINGS_H_
#define SMELT_COMPILER_SCHEDULE_CROSSINGS_H_

#include <optional>

#include "compiler/schedule/choices.h"

namespace smelt {

// If a large tensor is contiguous along another axis than the root's innermost, the one that suits
// lanes best becomes the innermost. Gives the strips that a transposition then needs. There are
// none if a short axis can lie flat instead, and go inside the lanes' own.
std::optional<Strips> StripsOfCrossing(Kernel& kernel, const SizeGuess& guess,
                                       const Thresholds& thresholds);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_CROSSINGS_H_
