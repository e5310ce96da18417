#ifndef SMELT_TESTS_COMPILER_HUNT_PROGRAM_FUSION_TIMING_H_
#define SMELT_TESTS_COMPILER_HUNT_PROGRAM_FUSION_TIMING_H_

#include <optional>
#include <string>

#include "tests/compiler/hunt/miscompile.h"

namespace smelt {

struct Slowdown {
  // The time of a run with fusion, over that of one without.
  double ratio;
  // The fused program's kernel that takes longest, with its time, as text.
  std::string slowest_kernel;
};

// Nothing unless the ratio is over `least`. It throws if a run fails.
std::optional<Slowdown> FindSlowdown(const Example& example, const Setting& setting, double least);

}  // namespace smelt

#endif  // SMELT_TESTS_COMPILER_HUNT_PROGRAM_FUSION_TIMING_H_
