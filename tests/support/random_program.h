#ifndef SMELT_TESTS_SUPPORT_RANDOM_PROGRAM_H_
#define SMELT_TESTS_SUPPORT_RANDOM_PROGRAM_H_

#include <cstdint>

#include "tests/support/random_graph.h"

namespace smelt {

// A graph like those that people write: a few layers of products, normalisations, attention,
// clustering, statistics and stencils, and perhaps a loss with its gradients and updates in place.
// Its data has about so many `elements`, and no value has many more.
Example RandomProgram(uint64_t seed, int64_t elements);

}  // namespace smelt

#endif  // SMELT_TESTS_SUPPORT_RANDOM_PROGRAM_H_
