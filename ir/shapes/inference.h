#ifndef SMELT_IR_SHAPES_INFERENCE_H_
#define SMELT_IR_SHAPES_INFERENCE_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "ir/graph.h"

namespace smelt {

// Checks a node whose operands are in `graph`, makes its attributes canonical and sets its type.
// Canonical attributes are left as they are. What it cannot prove of the sizes goes to `guards`, if
// that is not null. Messages do not name the node.
absl::Status InferType(const Graph& graph, Node& node, std::vector<Guard>* guards);

// Refuses a type with too many axes, or whose size cannot be counted in 64 bits.
absl::Status CheckLimits(const TensorType& type);
// The same for a value of smelt's own, which may have more axes.
absl::Status CheckSizes(const TensorType& type);

// Whether the guard can be shown to hold, or to fail, for all values of the symbols.
bool AlwaysHolds(const Guard& guard);
bool NeverHolds(const Guard& guard);

// Such as "1 <= n".
std::string ConditionText(const Guard& guard);

}  // namespace smelt

#endif  // SMELT_IR_SHAPES_INFERENCE_H_
