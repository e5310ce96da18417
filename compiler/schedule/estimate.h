#ifndef SMELT_COMPILER_SCHEDULE_ESTIMATE_H_
#define SMELT_COMPILER_SCHEDULE_ESTIMATE_H_

#include "absl/types/span.h"
#include "compiler/kernel/kernel.h"
#include "compiler/kernel/size_guess.h"
#include "compiler/machine.h"
#include "runtime/plan.h"

namespace smelt {

// The cycles that the kernel's best schedule would take for its arithmetic and its memory. They are
// those of the common machine, so that what follows from them is the same for every CPU.
double CyclesOfBestSchedule(Kernel kernel, absl::Span<const Buffer> buffers, const SizeGuess& guess,
                            const Thresholds& thresholds);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_ESTIMATE_H_
