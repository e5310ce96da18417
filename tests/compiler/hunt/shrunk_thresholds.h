#ifndef SMELT_TESTS_COMPILER_HUNT_SHRUNK_THRESHOLDS_H_
#define SMELT_TESTS_COMPILER_HUNT_SHRUNK_THRESHOLDS_H_

#include "compiler/machine.h"
#include "tests/support/random.h"

namespace smelt {

// They give small graphs the schedules of large ones.
Thresholds ShrunkThresholds(Random& random);

}  // namespace smelt

#endif  // SMELT_TESTS_COMPILER_HUNT_SHRUNK_THRESHOLDS_H_
