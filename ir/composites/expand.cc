#include "ir/composites/expand.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "ir/composites/definitions.h"
#include "ir/rewrite/formula.h"
#include "ir/rewrite/rewriter.h"
#include "ir/shapes/axes.h"

namespace smelt {
namespace formula {
namespace {

using enum ElementOp;
using enum ReduceKind;

NodeRef Softmax(const Node& node, const NodeRefs& operands) {
  const NodeRef x = Widen(operands[0]);
  const std::optional<NodeRef> mask = OptionalOperand(operands, 1);
  const Axes axes = {node.attributes.Get<int64_t>(Attr::kAxis)};
  // The result does not depend on the shift, so no gradient need flow through it.
  const NodeRef shift = x.maker().Add(OpKind::kStopGradient, {Reduce(kMax, x, axes, mask)});
  const NodeRef shifted = Where(mask, x - shift, -kInfinity);
  const NodeRef powers = Apply(kExp, shifted);
  const NodeRef total = Reduce(kSum, powers, axes);
  if (node.op == Composite::kLogSoftmax)
    return Where(mask, shifted - Apply(kLog, total), -kInfinity);
  // A division for each element would take longer than its exp.
  return Where(mask, powers * Apply(kReciprocal, total), 0);
}

NodeRef Norm(const Node& node, const NodeRefs& operands) {
  NodeRef x = Widen(operands[0]);
  const Axes axes = AxisRange(node.attributes.Get<int64_t>(Attr::kAxis), x.rank());
  const double epsilon = ToDouble(node.attributes.Get<Scalar>(Attr::kEpsilon));
  const bool centres = node.op == Composite::kLayerNorm;
  if (centres) x = x - Reduce(kMean, x, axes);
  const NodeRef normalised = x * Apply(kRsqrt, Reduce(kMean, x * x, axes) + epsilon);
  const NodeRef scaled = normalised * Widen(operands[1]);
  return centres ? scaled + Widen(operands[2]) : scaled;
}

NodeRef Define(const Node& node, const NodeRefs& operands) {
  switch (node.op.composite()) {
    case Composite::kSoftmax:
    case Composite::kLogSoftmax:
      return Softmax(node, operands);
    case Composite::kLayerNorm:
    case Composite::kRmsNorm:
      return Norm(node, operands);
    case Composite::kDot:
    case Composite::kMatmul:
      return Product(operands);
    case Composite::kEinsum:
      return Einsum(node, operands);
    case Composite::kConvolution:
      return Convolution(node, operands);
    case Composite::kPool:
      return Pool(node, operands[0]);
    case Composite::kGatherPoints:
      return GatherPoints(node, operands);
    case Composite::kScatter:
      return ScatterInto(node, operands);
    case Composite::kTopK:
    case Composite::kArgTopK:
      return TopK(node, operands[0]);
    case Composite::kMedian:
    case Composite::kQuantile:
      return Quantile(node, operands[0]);
    case Composite::kSearchSorted:
      return SearchSorted(node, operands);
    case Composite::kGroupSum:
    case Composite::kGroupMean:
    case Composite::kGroupVariance:
    case Composite::kGroupMin:
    case Composite::kGroupMax:
    case Composite::kGroupCount:
      return Grouped(node, operands);
    case Composite::kBin:
      return Bin(node, operands[0]);
    case Composite::kHistogram:
      return Histogram(node, operands[0]);
    case Composite::kStretch:
      return Stretch(operands[0], node.type.shape);
    case Composite::kSqueeze:
    case Composite::kUnsqueeze:
      break;
  }
  return Reshape(operands[0], node.type.shape);
}

absl::StatusOr<Graph> WidenCombine(const Graph& combine, const Attributes& reduction) {
  Rewriter rewriter(combine);
  return rewriter.Run([&](NodeId id, const NodeRefs& operands) {
    const Node& node = combine[id];
    const DType dtype = AccumulatorType(node.type.dtype, reduction);
    if (node.op == OpKind::kInput) return rewriter.AddInput({dtype, {}});
    if (node.op == kCast) return CastTo(operands[0], dtype);
    if (node.op != OpKind::kConstant) return rewriter.Copy(operands);
    return Constant(rewriter, dtype, node.attributes.Get<Tensor>(Attr::kValue).Get(0));
  });
}

NodeRef OwnReduction(Rewriter& rewriter, const Node& node, NodeRefs operands) {
  Attributes attributes = node.attributes;
  attributes.Erase(Attr::kAccumulate);
  const DType accumulator = AccumulatorType(node.type.dtype, node.attributes);
  if (accumulator != node.type.dtype) {
    absl::StatusOr<Graph> combine =
        WidenCombine(*attributes.Get<Subgraph>(Attr::kCombine), node.attributes);
    rewriter.Fail(combine.status());
    if (!combine.ok()) return operands[0];
    attributes.Set(Attr::kCombine, std::make_shared<const Graph>(*std::move(combine)));
    operands[0] = CastTo(operands[0], accumulator);
  }
  return CastTo(rewriter.Add(kCustom, operands, std::move(attributes)), node.type.dtype);
}

NodeRef SkippingReduction(Rewriter& rewriter, Node node, NodeRefs operands) {
  const std::optional<NodeRef> counted = Counted(node, operands[0], OptionalOperand(operands, 1));
  node.attributes.Erase(Attr::kSkipNan);
  if (counted) operands = {operands[0], *counted};
  const NodeRef result = node.op == kCustom ? OwnReduction(rewriter, node, operands)
                                            : rewriter.Add(node.op, operands, node.attributes);
  return counted ? NanIfNoneCounts(node, result, BroadcastTo(*counted, operands[0].shape()))
                 : result;
}

NodeRef Expand(Rewriter& rewriter, const Node& node, const NodeRefs& operands) {
  if (node.op.kind() == OpKind::kScan) return PlainScan(node, operands[0]);
  if (node.op.kind() == OpKind::kReduce && node.attributes.Holds(Attr::kSkipNan))
    return SkippingReduction(rewriter, node, operands);
  if (node.op == kCustom) return OwnReduction(rewriter, node, operands);
  if (node.op.kind() != OpKind::kComposite) return rewriter.Copy(operands);
  // The shapes can differ in form, where a guard makes two sizes equal.
  const NodeRef result = BroadcastTo(Define(node, operands), node.type.shape);
  return rewriter.Distinct(CastTo(result, node.type.dtype));
}

}  // namespace
}  // namespace formula

absl::StatusOr<Graph> ExpandComposites(const Graph& graph, CompositeTest kept) {
  if (std::ranges::count(graph.nodes, Op(OpKind::kGrad), &Node::op) > 0) kept = nullptr;
  Rewriter rewriter(graph);
  return rewriter.Run([&](NodeId id, const NodeRefs& operands) {
    if (kept != nullptr && graph[id].op.kind() == OpKind::kComposite && kept(graph[id], operands))
      return rewriter.Copy(operands);
    return formula::Expand(rewriter, graph[id], operands);
  });
}

}  // namespace smelt
