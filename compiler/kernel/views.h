// Rewrites a kernel for *views*: inputs that are declared dense, and arrive with other strides.
//
//   buffer0[4096*i0 + 4*i1]   =>   buffer0[stride.0.0*i0 + stride.0.1*i1]

#ifndef SMELT_COMPILER_KERNEL_VIEWS_H_
#define SMELT_COMPILER_KERNEL_VIEWS_H_

#include <set>
#include <vector>

#include "absl/types/span.h"
#include "compiler/kernel/kernel.h"
#include "compiler/kernel/size_guess.h"
#include "ir/types/tensor_type.h"

namespace smelt {

// Those that are not of size 1. The stride of any other plays no part.
std::vector<int> LongAxes(const Shape& shape);

// Whether a contiguous axis of this size is known to be too short to read along.
bool IsTooShortForVectors(const Dim& size);

// Adds two conditions, which are both positive only if the sizes are equal.
void RequireEqual(const Dim& a, const Dim& b, std::vector<Dim>& conditions);

struct DenseInput {
  // Its positions in Graph::inputs and in the kernel's buffers.
  int input;
  int buffer;
  TensorType type;
  Layout layout;

  friend bool operator==(const DenseInput&, const DenseInput&) = default;
};

// Whether each of the kernel's loads from it takes each of its elements, and tests nothing.
bool ReadsWhole(const Kernel& kernel, const DenseInput& input);

// The axes that a transposition usually leaves contiguous, among so many that are numbered from the
// outermost: the first, the second and the second last. Each costs compile time.
std::set<int> LikelyInnerAxes(int count);

struct ViewKernel {
  Kernel kernel;
  // It applies if all of these are positive.
  std::vector<Dim> conditions;
  SizeGuess guess;
  // Of an input that has the most axes.
  int buffer;
};

// One for slices, whose innermost axis is the declared one. Then one for each likely other axis of
// the inputs that have the most axes, beside slices of the rest.
//
// An axis of the kernel that spans several of an input is split, unless it is one of `unsplit`.
// Then those must lie together in the view too. A kernel is left out if no view could suit it.
std::vector<ViewKernel> ForViews(Kernel kernel, absl::Span<const DenseInput> inputs,
                                 const std::set<AxisId>& unsplit, const SizeGuess& guess);

}  // namespace smelt

#endif  // SMELT_COMPILER_KERNEL_VIEWS_H_
