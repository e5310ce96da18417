#ifndef SMELT_COMPILER_FUSION_RESHAPE_GROUPS_H_
#define SMELT_COMPILER_FUSION_RESHAPE_GROUPS_H_

#include <vector>

#include "ir/types/tensor_type.h"

namespace smelt {

// Axes on the two sides of a reshape that hold the same elements. Axes of size 1 are in no group.
struct ReshapeGroup {
  std::vector<int> from;
  std::vector<int> to;
};

// The finest groups that can be proved: [6,n,4] to [2,3,4*n] gives {0 | 0,1} and {1,2 | 2}.
std::vector<ReshapeGroup> ReshapeGroups(const Shape& from, const Shape& to);

}  // namespace smelt

#endif  // SMELT_COMPILER_FUSION_RESHAPE_GROUPS_H_
