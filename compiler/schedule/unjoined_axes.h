// A float reduction over several dense axes would run them as one. Its order would then rule out
// every view, since a step may span two rows. So long rows stay apart where that costs nothing.
//
//   for i0 < 9000000: sum   =>   for i0 < 3000, i1 < 3000: sum

#ifndef SMELT_COMPILER_SCHEDULE_UNJOINED_AXES_H_
#define SMELT_COMPILER_SCHEDULE_UNJOINED_AXES_H_

#include <vector>

#include "compiler/kernel/kernel.h"
#include "compiler/kernel/size_guess.h"
#include "compiler/machine.h"

namespace smelt {

// For OrderAxes: those of such a reduction, and the padded ones.
std::vector<AxisId> UnjoinedAxes(const Kernel& kernel, const SizeGuess& guess,
                                 const Thresholds& thresholds);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_UNJOINED_AXES_H_
