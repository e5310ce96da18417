#ifndef SMELT_COMPILER_PASSES_SEPARATE_WINDOWS_H_
#define SMELT_COMPILER_PASSES_SEPARATE_WINDOWS_H_

#include "absl/status/statusor.h"
#include "compiler/machine.h"
#include "ir/graph.h"

namespace smelt {

// A sum or an extreme of overlapping boxes goes along one axis after another, where that reads
// fewer elements. Its work then grows with the sides of a box, and not with its area. It takes a
// simplified graph for a CPU.
//
//   max(window(x, [0, 1]))   =>   max(window(max(window(x, [0])), [1]))
absl::StatusOr<Graph> SeparateWindows(Graph graph, const Thresholds& thresholds);

}  // namespace smelt

#endif  // SMELT_COMPILER_PASSES_SEPARATE_WINDOWS_H_
