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

// How the input lies in memory. But for the first, it is declared strided. Its strides are fixed if
// its sizes are, as `smelt.jit` has it.
enum class View : uint8_t {
  kDense,
  // Its last column is cut off.
  kSliced,
  // Every other element of each row.
  kStepped,
  // Its first axis is the last in memory.
  kPermuted,
};

// One op over some axes of an f32 tensor.
struct Problem {
  Op op;
  Extents shape;
  Axes axes;
  Sizes sizes;
  View view = View::kDense;
  Layout layout = Layout::kRowMajor;
};

// Sum, max, argmax, variance and softmax over each choice of axes of ranks 1 to 4, with inner sizes
// from 1 to 70 and a few odd large ones. Each has at most `elements` elements, and nearly as many.
// Its view spans at most twice that.
std::vector<Problem> AllProblems(int64_t elements);

// The same problem in memory, with its axes reversed and declared column-major.
Problem Mirrored(Problem problem);

// Of its input, in bytes.
Extents StridesOf(const Problem& problem);

absl::StatusOr<Graph> GraphOf(const Problem& problem);

// Such as "reduce_sum [1024,5] axes=1 batch dense".
std::string ToString(const Problem& problem);

}  // namespace smelt::bench

#endif  // SMELT_TOOLS_BENCH_PROBLEMS_H_
