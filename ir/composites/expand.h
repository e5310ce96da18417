#ifndef SMELT_IR_COMPOSITES_EXPAND_H_
#define SMELT_IR_COMPOSITES_EXPAND_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"

namespace smelt {

// Writes each composite with primitives. f16 and bf16 are computed in f32 and rounded once.
//
//   y = rms_norm(x, scale)   =>   y = x * rsqrt(reduce_mean(x * x) + epsilon) * scale
//
// `skip_nan` becomes a mask, and an exclusive scan an inclusive one of shifted elements.
//
// A user's own `reduce` that must accumulate in a wider dtype becomes one in that dtype, between
// two casts, so afterwards `combine` alone says how it rounds.
//
// The `kept` composites stay as they are. No gradient can pass through them.
absl::StatusOr<Graph> ExpandComposites(const Graph& graph, absl::Span<const Composite> kept = {});

}  // namespace smelt

#endif  // SMELT_IR_COMPOSITES_EXPAND_H_
