#include "ir/derivatives/reduce_grad.h"

#include <limits>
#include <optional>
#include <string>

#include "ir/rewrite/formula.h"
#include "ir/rewrite/rewriter.h"
#include "ir/shapes/axes.h"

namespace smelt {
namespace formula {
namespace {

using enum ElementOp;
using enum ReduceKind;

// A reduction's operand, and the gradient of its result with the reduced axes kept. The formulae
// are differentiated in their turn, so they keep NaN and infinity even out of what they discard.
struct Groups {
  NodeRef dy;
  NodeRef x;
  std::optional<NodeRef> mask;
  Axes axes;

  NodeRef CountOf(NodeRef chosen) const {
    const NodeRef ones = CastTo(chosen, RealPart(x.dtype()));
    return CastTo(Reduce(kSum, BroadcastTo(ones, x.shape()), axes), x.dtype());
  }

  NodeRef Count() const {
    const DType real = RealPart(x.dtype());
    if (!mask) {
      return CastTo(Size(x.maker(), ElementCount(SizesOf(x.shape(), axes)), real), x.dtype());
    }
    // Along the kept axes the count is as thin as the mask.
    Shape shape = PadToRank(mask->shape(), x.rank());
    for (const int64_t axis : axes) shape[axis] = x.shape()[axis];
    return CastTo(Reduce(kSum, BroadcastTo(CastTo(*mask, real), shape), axes), x.dtype());
  }

  NodeRef Unmasked(NodeRef chosen) const { return mask ? Apply(kAnd, chosen, *mask) : chosen; }

  // An even share of dy. Nothing takes the share of an empty group.
  NodeRef Share(NodeRef count) const { return dy / Where(Apply(kNe, count, 0), count, 1); }
};

NodeRef OfExtreme(const Groups& groups, ReduceKind kind) {
  const NodeRef extreme = Reduce(kind, groups.x, groups.axes, groups.mask);
  const NodeRef wins =
      groups.Unmasked(Apply(kOr, Apply(kEq, groups.x, extreme), Apply(kIsNan, groups.x)));
  return Where(wins, groups.Share(groups.CountOf(wins)), 0);
}

// The product of the other elements: that of the non-zero ones, by division, times that of the
// zeros. A lone other zero stays a function of x, so that second derivatives are right too.
NodeRef OfProduct(const Groups& groups) {
  const NodeRef x = Where(groups.mask, groups.x, 1);
  const NodeRef is_zero = Apply(kEq, x, 0);
  const NodeRef non_zeros = Where(is_zero, Number(x, 1), x);
  const NodeRef zeros = Where(is_zero, x, 0);
  const NodeRef other_zeros = groups.CountOf(is_zero) - CastTo(is_zero, x.dtype());
  const NodeRef lone_zero =
      Where(Apply(kEq, other_zeros, 1), Reduce(kSum, zeros, groups.axes) - zeros, 0);
  const NodeRef others = Reduce(kProd, non_zeros, groups.axes) / non_zeros *
                         Where(Apply(kNe, other_zeros, 0), lone_zero, 1);
  return groups.dy * Conjugate(others);
}

NodeRef OfVariance(const Groups& groups, double ddof) {
  const NodeRef mean = Reduce(kMean, groups.x, groups.axes, groups.mask);
  const NodeRef centred = Where(groups.mask, groups.x - mean, 0);
  const NodeRef count = groups.Count();
  NodeRef divisor =
      Where(Apply(kGt, count, ddof), count - ddof, std::numeric_limits<double>::quiet_NaN());
  if (groups.mask) divisor = Where(Apply(kNe, count, 0), divisor, 1);
  return centred * (groups.dy * 2 / divisor);
}

// A softmax. exp(x - logsumexp(x)) would carry the rounding error of a large result.
NodeRef OfLogSumExp(const Groups& groups) {
  const NodeRef x = groups.x;
  const NodeRef shift =
      x.maker().Add(OpKind::kStopGradient, {Reduce(kMax, x, groups.axes, groups.mask)});
  const NodeRef counts = groups.Unmasked(Apply(kNe, x, -kInfinity));
  const NodeRef powers = Apply(kExp, Where(counts, x - shift, -kInfinity));
  const NodeRef total =
      Where(Apply(kIsInf, shift), Number(x, 1), Reduce(kSum, powers, groups.axes));
  return Where(counts, powers * (groups.dy / total), 0);
}

NodeRef OfReduction(const Groups& groups, ReduceKind kind, const Attributes& attributes) {
  switch (kind) {
    case kSum:
      return groups.dy;
    case kMean:
      return groups.Share(groups.Count());
    case kProd:
      return OfProduct(groups);
    case kMin:
    case kMax:
      return OfExtreme(groups, kind);
    case kVariance:
      return OfVariance(groups, ToDouble(attributes.Get<Scalar>(Attr::kDdof)));
    case kLogSumExp:
      return OfLogSumExp(groups);
    case kAll:
    case kAny:
    case kCustom:
    case kArgMax:
    case kArgMin:
      break;
  }
  return Number(groups.dy, 0);
}

}  // namespace

NodeRef ReduceGradient(const NodeRefs& operands, const Attributes& attributes) {
  const NodeRef x = operands[1];
  const Axes& axes = attributes.Get<Axes>(Attr::kAxes);
  NodeRef dy = Widen(operands[0]);
  if (!attributes.Get<bool>(Attr::kKeepDims) && dy.rank() > 0) {
    const int result_rank = x.rank() - static_cast<int>(axes.size());
    dy = Unsqueeze(Reshape(dy, PadToRank(dy.shape(), result_rank)), axes);
  }
  const Groups groups{dy, Widen(x), OptionalOperand(operands, 2), axes};
  const ReduceKind kind =
      FindDifferentiableReduction(attributes.Get<std::string>(Attr::kOf)).value_or(kSum);
  const NodeRef gradient = Where(groups.mask, OfReduction(groups, kind, attributes), 0);
  return BroadcastTo(CastTo(gradient, x.dtype()), x.shape());
}

}  // namespace formula

absl::StatusOr<Graph> LowerReduceGrads(const Graph& graph) {
  Rewriter rewriter(graph);
  return rewriter.Run([&](NodeId id, const NodeRefs& operands) {
    if (graph[id].op != OpKind::kReduceGrad) return rewriter.Copy(operands);
    return formula::ReduceGradient(operands, graph[id].attributes);
  });
}

}  // namespace smelt
