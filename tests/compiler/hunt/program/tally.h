#ifndef SMELT_TESTS_COMPILER_HUNT_PROGRAM_TALLY_H_
#define SMELT_TESTS_COMPILER_HUNT_PROGRAM_TALLY_H_

#include <array>
#include <cstdint>
#include <ostream>

#include "tests/compiler/hunt/miscompile.h"

namespace smelt {

// What the graphs so far have tried. It is plain data, so that child processes can share it.
class Tally {
 public:
  void Add(const Trial& trial);

  // A table of how often each feature ran with each other, and the share of tight bounds.
  void Print(std::ostream& out) const;
  // Each lists its pairs of features, and says whether there were none.
  bool PrintPairsThatNeverRan(std::ostream& out) const;
  bool PrintPairsThatCannotRun(std::ostream& out) const;

 private:
  // A feature alone is on the diagonal.
  std::array<std::array<int64_t, kFeatureCount>, kFeatureCount> runs_ = {};
  int64_t outputs_ = 0;
  int64_t tight_outputs_ = 0;
};

}  // namespace smelt

#endif  // SMELT_TESTS_COMPILER_HUNT_PROGRAM_TALLY_H_
