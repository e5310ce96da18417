#ifndef SMELT_TESTS_COMPILER_PROPERTIES_STRIP_FAULT_H_
#define SMELT_TESTS_COMPILER_PROPERTIES_STRIP_FAULT_H_

#include "compiler/tree/search.h"

namespace smelt {

// On x86-64-v3 its strips fit the cache at 48 rows, and a step has 32.
inline constexpr const char* kProductInStrips =
    "x = f32[1797,64]; d = f32[1797,10]; t = transpose(x); y = matmul(t, d)";

// Leaves the strips of that graph as they are before they are rounded to whole steps.
inline void UnroundStrips(tree::Schedule& schedule) {
  tree::Body& body = schedule.phases.front().body;
  auto& strip = *tree::AllOf<tree::Piece>(body).at(0)->As<tree::Piece>();
  const auto& grid = *tree::AllOf<tree::Grid>(body).at(0)->As<tree::Grid>();
  strip.length = 48;
  schedule.kernel.extents[strip.number] *= 2;
  schedule.kernel.extents[grid.axis] *= 2;
}

}  // namespace smelt

#endif  // SMELT_TESTS_COMPILER_PROPERTIES_STRIP_FAULT_H_
