// A step that the order leaves with a few lanes takes less time than its loop does, and waits for
// the step before. These make up for that in a leaf, and change no bit.

#ifndef SMELT_COMPILER_SCHEDULE_NARROW_STEPS_H_
#define SMELT_COMPILER_SCHEDULE_NARROW_STEPS_H_

#include "compiler/schedule/choices.h"

namespace smelt {

// Sets the stage's `unrolled_blocks` and `abreast`.
void SpeedUpNarrowSteps(Choices& choices, StageId id);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_NARROW_STEPS_H_
