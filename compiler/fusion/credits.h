#ifndef SMELT_COMPILER_FUSION_CREDITS_H_
#define SMELT_COMPILER_FUSION_CREDITS_H_

#include <vector>

#include "compiler/kernel/kernel.h"
#include "ir/graph.h"

namespace smelt {

// Sorts each kernel's `computed`, and gives it the user's names for them. A view that only serves
// an op, such as that of a matmul's weights, is left out: other ops may share it.
void CreditNodes(const Graph& graph, std::vector<Kernel>& kernels);

}  // namespace smelt

#endif  // SMELT_COMPILER_FUSION_CREDITS_H_
