#ifndef SMELT_COMPILER_KERNEL_PATTERN_H_
#define SMELT_COMPILER_KERNEL_PATTERN_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "compiler/kernel/kernel.h"
#include "compiler/kernel/views.h"
#include "runtime/plan.h"

namespace smelt {

// A kernel without its place in the graph: it has no names, and numbers its buffers from 0. The
// layers of a model have few patterns among them, and each is scheduled and lowered once.
struct KernelPattern {
  Kernel kernel;
  std::vector<bool> is_constant;
  // Those of its buffers that it should also read as views.
  std::vector<DenseInput> views;

  friend bool operator==(const KernelPattern&, const KernelPattern&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const KernelPattern& pattern) {
    return H::combine(std::move(state), pattern.kernel);
  }
};

// With it, the position in `buffers` of each of the pattern's own.
std::pair<KernelPattern, std::vector<int>> PatternOf(Kernel kernel,
                                                     absl::Span<const Buffer> buffers);

// Where many kernels differ only in their numbers and offsets, gives them one pattern: they load
// the numbers from new constants, and have symbols for the offsets. Returns each kernel's values
// for those symbols.
absl::StatusOr<std::vector<SymbolValues>> ShareCodeAmongLookalikes(std::vector<Kernel>& kernels,
                                                                   Plan& plan);

}  // namespace smelt

#endif  // SMELT_COMPILER_KERNEL_PATTERN_H_
