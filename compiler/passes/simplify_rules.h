#ifndef SMELT_COMPILER_PASSES_SIMPLIFY_RULES_H_
#define SMELT_COMPILER_PASSES_SIMPLIFY_RULES_H_

#include <optional>

#include "ir/rewrite/rewriter.h"

// The parts of Simplify. Each takes operands that are simplified already, and gives such a node.
namespace smelt::formula {

// A dense row-major constant or, if its elements are all equal, a broadcast scalar.
NodeRef SimplestConstant(NodeMaker& maker, const Tensor& value);

// The value of `node` if it is small, its operands are constants and no compiled code could round
// it otherwise. If not, `node`.
NodeRef Folded(NodeRef node);

NodeRef SimplestElementwise(const Node& node, NodeRefs operands);

// What `x` broadcasts, if it is a broadcast_to.
NodeRef Unbroadcast(NodeRef x);

NodeRef SimplestBroadcast(NodeRef x, const Shape& shape);
NodeRef SimplestReshape(NodeRef x, const Shape& shape);
NodeRef SimplestTranspose(NodeRef x, Axes perm);
NodeRef SimplestSlice(const Node& node, NodeRef x);
NodeRef SimplestConcat(const Node& node, NodeRefs parts);
// `x` is not known to be empty.
NodeRef SimplestPadOfElements(const Node& node, NodeRef x);
NodeRef SimplestShear(const Node& node, NodeRef x);

}  // namespace smelt::formula

#endif  // SMELT_COMPILER_PASSES_SIMPLIFY_RULES_H_
