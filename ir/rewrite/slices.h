// Formulae that put elements at evenly spaced places, without the table that a scatter needs.

#ifndef SMELT_IR_REWRITE_SLICES_H_
#define SMELT_IR_REWRITE_SLICES_H_

#include <cstdint>
#include <optional>

#include "ir/rewrite/node_ref.h"

namespace smelt::formula {

// The places that a slice takes along an axis.
struct Places {
  Dim start;
  Dim length;
  int64_t step = 1;

  bool operator==(const Places&) const = default;
};

// The places that `indices` lists along its own `axis`, if they are sure to be evenly spaced and
// below `size`. It must have no other long axis.
std::optional<Places> AsPlaces(NodeRef indices, int64_t axis, const Dim& size);

// `base`, with the elements of `x` along `axis` in the place of every `step`th from `start` on.
NodeRef WithSlice(NodeRef base, NodeRef x, int64_t axis, const Dim& start, int64_t step = 1);
// The same in zeros that have `size` along `axis`.
NodeRef AmongZeros(NodeRef x, int64_t axis, const Dim& size, const Dim& start, int64_t step = 1);

// A *comb* is the elements of an axis that lie one step apart. This is how many combs are worth
// storing. It is the step, unless that may be far longer than both the axis and `least`.
Dim CombCount(int64_t step, const Dim& size, const Dim& least = 0);

// `x` with `axis` split in two, of which the second has `combs`. Zeros fill up the end.
NodeRef SplitIntoCombs(NodeRef x, int64_t axis, int64_t step, const Dim& combs);
// The reverse: it joins `axis` and the next, and keeps the first `size` of that.
NodeRef JoinCombs(NodeRef x, int64_t axis, const Dim& size);

}  // namespace smelt::formula

#endif  // SMELT_IR_REWRITE_SLICES_H_
