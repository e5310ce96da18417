#ifndef SMELT_TESTS_COMPILER_HUNT_PROGRAM_TALLY_H_
#define SMELT_TESTS_COMPILER_HUNT_PROGRAM_TALLY_H_

#include <array>
#include <cstdint>
#include <ostream>

#include "tests/compiler/hunt/miscompile.h"

namespace smelt {

enum class Coverage : uint8_t { kAny, kEachFeature, kEachPair };

// What the graphs so far have tried. It is plain data, so that child processes can share it.
class Tally {
 public:
  void Add(const Trial& trial);

  // A table of how often each feature ran with each other, and the share of tight bounds.
  void Print(std::ostream& out) const;
  // Lists what is `wanted` and never ran, and what ran though it was thought impossible. Says
  // whether there was nothing to list.
  bool PrintGaps(Coverage wanted, std::ostream& out) const;

 private:
  // A feature alone is on the diagonal.
  std::array<std::array<int64_t, kFeatureCount>, kFeatureCount> runs_ = {};
  int64_t outputs_ = 0;
  int64_t tight_outputs_ = 0;
};

}  // namespace smelt

#endif  // SMELT_TESTS_COMPILER_HUNT_PROGRAM_TALLY_H_
