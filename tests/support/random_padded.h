#ifndef SMELT_TESTS_SUPPORT_RANDOM_PADDED_H_
#define SMELT_TESTS_SUPPORT_RANDOM_PADDED_H_

#include <cstdint>

#include "tests/support/random_graph.h"

namespace smelt {

// The symbol whose axis ends in padding.
inline Dim PaddedDim() { return Dim::Symbol("padded"); }

struct PaddedExample {
  Example example;
  // From this index of the padded axis on, the inputs are masked out or zero.
  int64_t unpadded;
};

// A sum, a masked reduction, a softmax, a product of matrices or an attention over that axis.
PaddedExample RandomPaddedExample(uint64_t seed);

}  // namespace smelt

#endif  // SMELT_TESTS_SUPPORT_RANDOM_PADDED_H_
