// What the compiler did with a graph and why, in the user's names. A plan runs without it.

#ifndef SMELT_COMPILER_EXPLANATION_H_
#define SMELT_COMPILER_EXPLANATION_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "ir/types/tensor_type.h"

namespace smelt {

// One of the user's nodes within one kernel, or an input or an output. A node that is recomputed,
// or that stands for several ops, may be in several kernels.
struct FlowVertex {
  std::string name;
  std::string op;
  TensorType type;
  // A position in Plan::calls. Inputs and outputs have none.
  std::optional<int> kernel;
  // Its elements, times the op table's cost of each.
  Dim operations;
  // The vertices that it reads.
  std::vector<int> operands;
};

struct StoredValue {
  std::string name;
  Dim bytes;
  // Positions in Plan::calls.
  std::vector<int> writers;
  std::vector<int> readers;
  absl::string_view reason;
  // May be empty.
  absl::string_view remedy;
};

struct KernelFacts {
  std::vector<std::string> nodes;
  Dim bytes_read;
  Dim bytes_written;
  // In its products of floats, and whether any of those is in f64.
  Dim multiply_adds;
  bool multiplies_f64 = false;
};

struct CompilePhase {
  absl::string_view name;
  double milliseconds = 0;
};

struct Explanation {
  // Alongside Plan::calls.
  std::vector<KernelFacts> kernels;
  std::vector<FlowVertex> flow;
  // The values that one kernel writes and another reads.
  std::vector<StoredValue> stored;
  std::vector<CompilePhase> phases;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_EXPLANATION_H_
