#ifndef SMELT_TESTS_COMPILER_HUNT_PROGRAM_FUSION_TIMING_H_
#define SMELT_TESTS_COMPILER_HUNT_PROGRAM_FUSION_TIMING_H_

#include "tests/compiler/hunt/miscompile.h"

namespace smelt {

// The time of a run with fusion, over that of one without. It throws if either fails.
double FusedOverUnfused(const Example& example, const Setting& setting);

}  // namespace smelt

#endif  // SMELT_TESTS_COMPILER_HUNT_PROGRAM_FUSION_TIMING_H_
