#ifndef SMELT_COMPILER_SCHEDULE_CHUNKS_H_
#define SMELT_COMPILER_SCHEDULE_CHUNKS_H_

#include <optional>

#include "compiler/schedule/schedule.h"
#include "compiler/schedule/stage_work.h"

namespace smelt {

// Cuts the reduced range of a kernel whose rows may be too few to occupy the threads, or that has
// column reductions.
std::optional<Chunks> ChooseChunks(const Schedule& schedule, const KernelWork& work,
                                   const SizeGuess& guess, const Thresholds& thresholds);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_CHUNKS_H_
