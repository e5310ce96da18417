#ifndef SMELT_TESTS_COMPILER_HUNT_PROGRAM_FUSION_TIMING_H_
#define SMELT_TESTS_COMPILER_HUNT_PROGRAM_FUSION_TIMING_H_

#include <string>

#include "tests/compiler/hunt/miscompile.h"

namespace smelt {

struct FusionTiming {
  // The time of a run with fusion, over that of one without.
  double ratio;
  // The fused program's kernel that takes longest, with its time, as text.
  std::string slowest_kernel;
};

// It throws if a run fails.
FusionTiming TimeFusion(const Example& example, const Setting& setting);

}  // namespace smelt

#endif  // SMELT_TESTS_COMPILER_HUNT_PROGRAM_FUSION_TIMING_H_
