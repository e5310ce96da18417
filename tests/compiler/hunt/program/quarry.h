// What each seed stands for.

#ifndef SMELT_TESTS_COMPILER_HUNT_PROGRAM_QUARRY_H_
#define SMELT_TESTS_COMPILER_HUNT_PROGRAM_QUARRY_H_

#include <cstdint>
#include <optional>
#include <string>

#include "tests/compiler/hunt/miscompile.h"

namespace smelt {

struct Quarry {
  // Programs of 10^5 to 10^7 elements, in place of small graphs.
  bool is_large = false;
  bool on_gpu = false;
  // In place of the seed's own.
  std::optional<std::string> cpu;

  Example ExampleOf(uint64_t seed) const;
  Setting SettingOf(uint64_t seed) const;
};

// As flags of the command line, where it has them.
std::string ToString(const Setting& setting);

}  // namespace smelt

#endif  // SMELT_TESTS_COMPILER_HUNT_PROGRAM_QUARRY_H_
