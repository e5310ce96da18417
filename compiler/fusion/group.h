#ifndef SMELT_COMPILER_FUSION_GROUP_H_
#define SMELT_COMPILER_FUSION_GROUP_H_

#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "compiler/fusion/nest.h"
#include "compiler/kernel/kernel.h"
#include "ir/types/device.h"

namespace smelt {

struct Member {
  // A position in the list of nests.
  int nest;
  // The nest's axis for each of the group's row axes.
  std::vector<AxisId> rows;
  // Whether those are its reduced axes: a column reduction.
  bool reduces_rows = false;
};

// Nests that can run row by row together, because each reads only its own row of the others'
// results. They are in the order of the list.
using Group = std::vector<Member>;

// A nest on its own. Its rows are all its reduced axes, or the kept ones that no scan runs along.
Group SingleGroup(absl::Span<const Nest> nests, int nest, bool reduces_rows = false);

// The two together, on the row axes that they share. Nothing if that cannot be right.
std::optional<Group> Join(absl::Span<const Nest> nests, const Group& a, const Group& b);

// Arranges the members as a tree of stages. Members that sweep alike share a stage. A result
// reaches its users directly if they are at the same point, and through a row buffer otherwise. It
// is stored to its home only if `must_store` says so for that buffer.
Kernel Arrange(absl::Span<const Nest> nests, const Group& group, Device device,
               absl::FunctionRef<bool(int buffer)> must_store);

}  // namespace smelt

#endif  // SMELT_COMPILER_FUSION_GROUP_H_
