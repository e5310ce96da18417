#ifndef SMELT_COMPILER_KERNEL_VARIATION_H_
#define SMELT_COMPILER_KERNEL_VARIATION_H_

#include <set>
#include <vector>

#include "compiler/kernel/kernel.h"

namespace smelt {

using AxisSet = std::set<AxisId>;

// For each stage, its own axes and those of the stages around it.
std::vector<AxisSet> BoundAxes(const Kernel& kernel);

// For each expression, the axes that it varies along.
std::vector<AxisSet> AxesOfExprs(const Kernel& kernel);

// Whether the load has no guard, or one that only tests the indices of `stage` and of those around
// it. It then reads all of a row of the stages within, or none.
bool ReadsWholeRows(const Kernel& kernel, const Expr& load, StageId stage);

// Whether its guard holds only in padding, or in the narrow margins of a concat. Most steps skip
// it.
bool IsAtBorder(const Kernel& kernel, const Expr& load);

}  // namespace smelt

#endif  // SMELT_COMPILER_KERNEL_VARIATION_H_
