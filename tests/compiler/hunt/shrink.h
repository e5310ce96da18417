#ifndef SMELT_TESTS_COMPILER_HUNT_SHRINK_H_
#define SMELT_TESTS_COMPILER_HUNT_SHRINK_H_

#include "absl/functional/function_ref.h"
#include "tests/support/random_graph.h"

namespace smelt {

// Takes away outputs, nodes, sizes and unusual layouts for as long as the example still `fails`.
// Each candidate is one that the interpreter can run.
Example Shrink(Example example, absl::FunctionRef<bool(const Example&)> fails);

}  // namespace smelt

#endif  // SMELT_TESTS_COMPILER_HUNT_SHRINK_H_
