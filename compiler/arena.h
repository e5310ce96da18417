#ifndef SMELT_COMPILER_ARENA_H_
#define SMELT_COMPILER_ARENA_H_

#include "compiler/kernel/size_guess.h"
#include "runtime/plan.h"

namespace smelt {

// Gives each temporary a slot. Two share one only if every call that uses the first is sure to have
// ended before any call that uses the second starts, whatever the scheduler does. For a large one,
// it adds the dependencies that make this so.
void PlanArena(Plan& plan, const SizeGuess& guess);

}  // namespace smelt

#endif  // SMELT_COMPILER_ARENA_H_
