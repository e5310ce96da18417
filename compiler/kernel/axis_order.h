#ifndef SMELT_COMPILER_KERNEL_AXIS_ORDER_H_
#define SMELT_COMPILER_KERNEL_AXIS_ORDER_H_

#include <vector>

#include "compiler/kernel/kernel.h"
#include "compiler/kernel/size_guess.h"

namespace smelt {

// Sorts each stage's axes into the order of memory, and makes one axis of any two that every access
// treats as one. A column-major problem thus becomes the row-major one that it mirrors. No axis is
// joined to one of `unjoined` from outside.
void OrderAxes(Kernel& kernel, const SizeGuess& guess, std::vector<AxisId> unjoined = {});

// The joining alone, for any axes of one stage.
void CollapseAxes(Kernel& kernel, StageId stage);

// Takes a stage's axes of one point out of the kernel. Only the root may be left with none.
void DropUnitAxes(Kernel& kernel, StageId stage);

// The sorting alone, for one stage.
void SortAxes(Kernel& kernel, StageId stage, const SizeGuess& guess);

// The symbolic axes of the reductions that may be padded. They must stay unjoined, or their
// elements' places would depend on the padding.
std::vector<AxisId> PaddedAxes(const Kernel& kernel);

// Whether an access varies along all the root's axes, and is contiguous along this one.
bool RunsAlongRows(const Kernel& kernel, const Affine& position, DType dtype, AxisId axis,
                   const SizeGuess& guess);

// Whether lanes that follow a load would store parts of cache lines that lie whole pages apart.
// Those share a few places in the cache, and are lost before the next rows complete them.
bool StoresInCrowdedLines(const Kernel& kernel, const SizeGuess& guess);

// Among the root's axes.
void MakeInnermost(Kernel& kernel, AxisId axis);

}  // namespace smelt

#endif  // SMELT_COMPILER_KERNEL_AXIS_ORDER_H_
