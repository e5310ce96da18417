#ifndef SMELT_COMPILER_PASSES_UNMERGE_ROWS_H_
#define SMELT_COMPILER_PASSES_UNMERGE_ROWS_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"

namespace smelt {

// Exporters join a tensor's leading axes for a product of plain matrices, and split them again.
// That would keep the product from fusing with its neighbours. It takes a graph with composites.
//
//   reshape(matmul(reshape(x, [b*t, k]), w) + bias, [b, t, n])   =>   matmul(x, w) + bias
absl::StatusOr<Graph> UnmergeRows(Graph graph);

}  // namespace smelt

#endif  // SMELT_COMPILER_PASSES_UNMERGE_ROWS_H_
