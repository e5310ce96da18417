// A symbolic innermost size may turn out to be 1 to 4, as the channels of an image or the
// coordinates of a point do. A masked step for each such row would leave most lanes empty, so each
// of those sizes has a variant in which it is a number.
//
//   for i0 < n: for i1 < c: ...   =>   if c == 3: for i0 < n: for i1 < 3: ...

#ifndef SMELT_COMPILER_KERNEL_TINY_KERNELS_H_
#define SMELT_COMPILER_KERNEL_TINY_KERNELS_H_

#include <optional>
#include <vector>

#include "compiler/kernel/kernel.h"
#include "compiler/kernel/size_guess.h"

namespace smelt {

// Of the loads without a loaded index, the one with the most points.
const Expr* LargestLoad(const Kernel& kernel, const SizeGuess& guess);

// The symbols that are worth such variants: that of the largest load's innermost size and, if the
// kernel only maps elements, that of its results'.
std::vector<Dim> SizesThatMayBeTiny(const Kernel& kernel, const SizeGuess& guess);

struct TinyKernel {
  Kernel kernel;
  int size;
};

// One for each tiny value of the symbol `size` that leaves the kernel any work.
std::vector<TinyKernel> TinyKernels(const Kernel& kernel, const Dim& size);

}  // namespace smelt

#endif  // SMELT_COMPILER_KERNEL_TINY_KERNELS_H_
