#include "compiler/passes/simplify.h"

#include <algorithm>

#include "compiler/passes/simplify_rules.h"
#include "ir/interpreter/reduce.h"
#include "ir/rewrite/formula.h"
#include "ir/rewrite/rewriter.h"
#include "ir/shapes/ordering.h"

namespace smelt {
namespace formula {
namespace {

bool IsEmpty(const Shape& shape) { return std::ranges::count(shape, Dim(0)) > 0; }

NodeRef Fill(Rewriter& rewriter, const TensorType& type, const Scalar& value) {
  return BroadcastTo(Constant(rewriter, type.dtype, value), type.shape);
}

bool IsAlwaysTrue(NodeRef mask) {
  return mask.op() == OpKind::kConstant && mask.rank() == 0 &&
         ToDouble(mask.attribute<Tensor>(Attr::kValue).Get(0)) != 0;
}

NodeRef SimplestReduction(Rewriter& rewriter, const Node& node, NodeRefs operands) {
  if (IsEmpty(operands[0].shape())) return Fill(rewriter, node.type, EmptyReduction(node));
  if (operands.size() > 1) operands[1] = Unbroadcast(operands[1]);
  // Only with a mask may argmax meet an empty group, and give -1.
  const bool needs_mask =
      IsArgReduction(node.op) && !std::ranges::all_of(operands[0].shape(), &Dim::is_constant);
  if (operands.size() > 1 && !needs_mask && IsAlwaysTrue(operands[1])) operands.pop_back();
  return rewriter.Copy(operands);
}

NodeRef SimplestScan(Rewriter& rewriter, const Node& node, NodeRef x) {
  if (x.shape()[node.attributes.Get<int64_t>(Attr::kAxis)] != 1) return rewriter.Copy({x});
  return SimplestBroadcast(CastTo(Unbroadcast(x), node.type.dtype), node.type.shape);
}

NodeRef SimplestSort(Rewriter& rewriter, const Node& node, NodeRef x) {
  if (!IsEmpty(x.shape())) return Folded(rewriter.Copy({x}));
  return Fill(
      rewriter, node.type,
      node.op == SortKind::kIndices ? int64_t{-1} : Ordering::Of(node.attributes).Worst(x.dtype()));
}

NodeRef SimplestPad(Rewriter& rewriter, const Node& node, NodeRef x) {
  if (x.shape() == node.type.shape) return x;
  if (!IsEmpty(x.shape())) return SimplestPadOfElements(node, x);
  // Otherwise a guard lets only an empty result pass.
  const Scalar* fill = node.attributes.Find<Scalar>(Attr::kFill);
  return Fill(rewriter, node.type, fill != nullptr ? *fill : 0.0);
}

NodeRef Simplest(Rewriter& rewriter, const Node& node, const NodeRefs& operands) {
  const Shape& shape = node.type.shape;
  if (node.op != OpKind::kInput && IsEmpty(shape)) return Fill(rewriter, node.type, 0.0);
  switch (node.op.kind()) {
    case OpKind::kConstant:
      return SimplestBroadcast(
          SimplestConstant(rewriter, node.attributes.Get<Tensor>(Attr::kValue)), shape);
    case OpKind::kDim:
      return Size(rewriter, operands[0].shape()[node.attributes.Get<int64_t>(Attr::kAxis)],
                  node.type.dtype);
    case OpKind::kElementwise:
      return SimplestElementwise(node, operands);
    case OpKind::kReduce:
      return SimplestReduction(rewriter, node, operands);
    case OpKind::kReshape:
      return SimplestReshape(operands[0], shape);
    case OpKind::kTranspose:
      return SimplestTranspose(operands[0], node.attributes.Get<Axes>(Attr::kPerm));
    case OpKind::kBroadcastTo:
    case OpKind::kStopGradient:
      return SimplestBroadcast(operands[0], shape);
    case OpKind::kSlice:
      return SimplestSlice(node, operands[0]);
    case OpKind::kConcat:
      return SimplestConcat(node, operands);
    case OpKind::kGather:
    case OpKind::kTakeAlongAxis:
      // As a guard checks, there is nothing to take.
      if (IsEmpty(operands[0].shape())) return Fill(rewriter, node.type, 0.0);
      return Folded(rewriter.Copy(operands));
    case OpKind::kScatter:
      if (!IsEmpty(operands[0].shape())) return Folded(rewriter.Copy(operands));
      return Fill(rewriter, node.type,
                  EmptyReduction({.op = ReductionOf(node.op), .type = node.type}));
    case OpKind::kScan:
      return SimplestScan(rewriter, node, operands[0]);
    case OpKind::kSort:
      return SimplestSort(rewriter, node, operands[0]);
    case OpKind::kPad:
      return SimplestPad(rewriter, node, operands[0]);
    case OpKind::kShear:
      return SimplestShear(node, operands[0]);
    case OpKind::kWindow:
    case OpKind::kInput:
    case OpKind::kIota:
    case OpKind::kComposite:
    case OpKind::kGrad:
    case OpKind::kReduceGrad:
      break;
  }
  return rewriter.Copy(operands);
}

}  // namespace
}  // namespace formula

absl::StatusOr<Graph> Simplify(const Graph& graph) {
  Rewriter rewriter(graph, Rewriter::EqualNodes::kShare);
  return rewriter.Run([&](NodeId id, const NodeRefs& operands) {
    return formula::Simplest(rewriter, graph[id], operands);
  });
}

}  // namespace smelt
