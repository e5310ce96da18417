#ifndef SMELT_TOOLS_BENCH_PROBLEMS_H_
#define SMELT_TOOLS_BENCH_PROBLEMS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/graph.h"

namespace smelt::bench {

// Which of the input's sizes are left open at compile time.
enum class Sizes : uint8_t { kStatic, kBatch, kSymbolic };

// One op over some axes of an f32 tensor.
struct Problem {
  Op op;
  Extents shape;
  Axes axes;
  Sizes sizes;
  Layout layout = Layout::kRowMajor;
};

// Sum, max, argmax, variance and softmax over each choice of axes of ranks 1 to 4, with inner sizes
// from 1 to 70 and a few odd large ones. Each has at most `elements` elements, and nearly as many.
std::vector<Problem> AllProblems(int64_t elements);

// The same problem in memory, with its axes reversed and declared column-major.
Problem Mirrored(Problem problem);

absl::StatusOr<Graph> GraphOf(const Problem& problem);

// Such as "reduce_sum [1024,5] axes=1 batch".
std::string ToString(const Problem& problem);

}  // namespace smelt::bench

#endif  // SMELT_TOOLS_BENCH_PROBLEMS_H_
