#ifndef SMELT_IR_COMPOSITES_DEFINITIONS_H_
#define SMELT_IR_COMPOSITES_DEFINITIONS_H_

#include <optional>

#include "ir/rewrite/node_ref.h"

namespace smelt::formula {

// Each writes a node with primitives, on the given operands. The result may be wider than the
// node's dtype, and may have to be broadcast to its shape.

// products.cc
// In the dtype that a product multiplies in.
NodeRef AsFactor(NodeRef x);
NodeRef Product(const NodeRefs& operands);
NodeRef Einsum(const Node& node, const NodeRefs& operands);
NodeRef Convolution(const Node& node, const NodeRefs& operands);

// windows.cc
NodeRef Stretch(NodeRef x, const Shape& shape);
NodeRef Pool(const Node& node, NodeRef x);
// Those of `x`, after it has been padded as the node's attributes say.
NodeRef PaddedWindows(const Node& node, NodeRef x, const Axes& axes, const Shape& sizes,
                      const Scalar& fill);

// indexing.cc
NodeRef GatherPoints(const Node& node, const NodeRefs& operands);
NodeRef ScatterInto(const Node& node, const NodeRefs& operands);

// order.cc
NodeRef TopK(const Node& node, NodeRef x);
NodeRef Quantile(const Node& node, NodeRef operand);
NodeRef SearchSorted(const Node& node, const NodeRefs& operands);

// groups.cc
NodeRef Grouped(const Node& node, const NodeRefs& operands);
NodeRef Bin(const Node& node, NodeRef x);
NodeRef Histogram(const Node& node, NodeRef x);

// skipping.cc
// The mask, narrowed to the elements that are not NaN if the node skips those.
std::optional<NodeRef> Counted(const Node& node, NodeRef x, std::optional<NodeRef> mask);
// A scan that is neither exclusive nor skips NaN.
NodeRef PlainScan(const Node& node, NodeRef x);
// Gives NaN for a minimum or a maximum that skipped all its elements.
NodeRef NanIfNoneCounts(const Node& node, NodeRef result, NodeRef counted);

}  // namespace smelt::formula

#endif  // SMELT_IR_COMPOSITES_DEFINITIONS_H_
