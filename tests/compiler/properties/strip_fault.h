#ifndef SMELT_TESTS_COMPILER_PROPERTIES_STRIP_FAULT_H_
#define SMELT_TESTS_COMPILER_PROPERTIES_STRIP_FAULT_H_

#include "compiler/tree/search.h"

namespace smelt {

// On x86-64-v3 its strips have 128 rows, and a step has 32.
inline constexpr const char* kDistancesInStrips =
    "x = f32[1797,256,1]; d = f32[1797,1,8]; g = sub(x, d); a = abs(g); y = reduce_sum(a) axes=[0]";

// Gives that graph strips that are no whole number of steps.
inline void UnroundStrips(tree::Schedule& schedule) {
  tree::Body& body = schedule.phases.front().body;
  auto& strip = *tree::AllOf<tree::Piece>(body).at(0)->As<tree::Piece>();
  const auto& grid = *tree::AllOf<tree::Grid>(body).at(0)->As<tree::Grid>();
  strip.length = 48;
  schedule.kernel.extents[strip.number] *= 3;
  schedule.kernel.extents[grid.axis] *= 3;
}

}  // namespace smelt

#endif  // SMELT_TESTS_COMPILER_PROPERTIES_STRIP_FAULT_H_
