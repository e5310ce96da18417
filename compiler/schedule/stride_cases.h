#ifndef SMELT_COMPILER_SCHEDULE_STRIDE_CASES_H_
#define SMELT_COMPILER_SCHEDULE_STRIDE_CASES_H_

#include <map>
#include <string>
#include <vector>

#include "compiler/kernel/kernel.h"
#include "compiler/kernel/size_guess.h"
#include "compiler/machine.h"
#include "ir/graph.h"

namespace smelt {

struct StridedInput {
  // Its positions in Graph::inputs and in the kernel's buffers.
  int input;
  int buffer;
  TensorType type;
};

// A way for strided inputs to lie, other than the row-major order that their kernel expects.
struct StrideCase {
  // They have one shape, and lie alike.
  std::vector<StridedInput> inputs;
  // What it takes some of their strides to be, by their symbols.
  std::map<std::string, Dim> known;
  // It applies if all of these are positive.
  std::vector<Dim> conditions;
  SizeGuess guess;

  // The kernel, with those strides.
  Kernel Apply(Kernel kernel) const;
  // Positive unless an input overlaps itself. What is stored for each of its elements could then
  // be far larger than its memory.
  Dim FitsItsMemory() const;
};

// They are for the largest input that the kernel reads most of, if it is large and all its strides
// are open. Others of its shape either all lie as it does, or are expected to be row-major. No two
// cases apply at once.
std::vector<StrideCase> StrideCases(const Graph& graph, const Kernel& kernel,
                                    const SizeGuess& guess, const Thresholds& thresholds);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_STRIDE_CASES_H_
