#ifndef SMELT_TESTS_COMPILER_HUNT_SAVED_EXAMPLE_H_
#define SMELT_TESTS_COMPILER_HUNT_SAVED_EXAMPLE_H_

#include <string>

#include "absl/status/status.h"
#include "tests/compiler/hunt/miscompile.h"

namespace smelt {

// Writes graph.json, and an .npy file for each input.
absl::Status SaveExample(const Example& example, const std::string& folder);

}  // namespace smelt

#endif  // SMELT_TESTS_COMPILER_HUNT_SAVED_EXAMPLE_H_
