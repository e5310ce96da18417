#ifndef SMELT_IR_COMPOSITES_EXPAND_H_
#define SMELT_IR_COMPOSITES_EXPAND_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"
#include "ir/rewrite/node_ref.h"

namespace smelt {

// Of a composite, whose operands are written out already.
using CompositeTest = bool (*)(const Node& composite, const NodeRefs& operands);

// Writes each composite with primitives. f16 and bf16 are computed in f32 and rounded once.
//
//   y = rms_norm(x, scale)   =>   y = x * rsqrt(reduce_mean(x * x) + epsilon) * scale
//
// `skip_nan` becomes a mask, and an exclusive scan an inclusive one of shifted elements.
//
// A user's own `reduce` that must accumulate in a wider dtype becomes one in that dtype, between
// two casts, so afterwards `combine` alone says how it rounds.
//
// The composites that are `kept` stay as they are, unless the graph has a gradient, which could not
// pass through them.
absl::StatusOr<Graph> ExpandComposites(const Graph& graph, CompositeTest kept = nullptr);

}  // namespace smelt

#endif  // SMELT_IR_COMPOSITES_EXPAND_H_
