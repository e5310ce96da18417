// The derivative of each op, written with graph ops so that it can be differentiated again.
//
// An *adjoint* is the gradient by a node. It has the node's ComputeType, and any shape that
// broadcasts to the node's: what is constant along an axis stays thin. That of a complex node is
// the gradient by the real part plus i times that by the imaginary part.

#ifndef SMELT_IR_DERIVATIVES_RULES_H_
#define SMELT_IR_DERIVATIVES_RULES_H_

#include <optional>

#include "ir/rewrite/rewriter.h"

namespace smelt::formula {

// One edge of a backward pass: from `node`, whose adjoint is known, to one of its operands.
struct Edge {
  NodeRef node;
  NodeRef adjoint;
  int position;
  // The nodes from this one on belong to the pass, so none of them can be a variable.
  NodeId first_of_pass;

  NodeRef operand() const { return node.operand(position); }
};

// Each gives what the edge adds to the operand's adjoint, or nothing for zero.
std::optional<NodeRef> ThroughElementwise(const Edge& edge);
NodeRef ThroughReduction(const Edge& edge);
NodeRef ThroughReshape(const Edge& edge);
NodeRef ThroughTranspose(const Edge& edge);
NodeRef ThroughSlice(const Edge& edge);
NodeRef ThroughGather(const Edge& edge);
NodeRef ThroughTakeAlongAxis(const Edge& edge);
NodeRef ThroughScatter(const Edge& edge);
NodeRef ThroughPad(const Edge& edge);
NodeRef ThroughWindow(const Edge& edge);
NodeRef ThroughShear(const Edge& edge);
NodeRef ThroughScan(const Edge& edge);
NodeRef ThroughSort(const Edge& edge);

// The node's adjoint, in the node's own shape.
NodeRef FullAdjoint(const Edge& edge);

// Undoes a broadcast: sums `gradient`, which broadcasts to `from`, to an adjoint of the operand.
NodeRef SumToOperand(const Edge& edge, NodeRef gradient, const Shape& from);

}  // namespace smelt::formula

#endif  // SMELT_IR_DERIVATIVES_RULES_H_
