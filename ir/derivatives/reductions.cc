#include <algorithm>
#include <string>
#include <utility>

#include "ir/derivatives/reduce_grad.h"
#include "ir/derivatives/rules.h"
#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"

namespace smelt::formula {
namespace {

using enum ElementOp;

bool IsConstantAlong(NodeRef x, const Axes& axes, int rank) {
  return ElementCount(SizesOf(PadToRank(x.shape(), rank), axes)) == 1;
}

// Sums over `axes`, with negations and the factors that are constant along them taken out first.
// The sum then need not wait for a row statistic that only scales it.
NodeRef FactoredSum(NodeRef terms, const Axes& axes, int rank, NodeId first_of_pass) {
  // Each factor is emitted again, so a chain of them is followed only this far.
  constexpr int kMostFactors = 4;
  // An empty sum is 0 whatever its factors are.
  const Dim count = ElementCount(SizesOf(PadToRank(terms.shape(), rank), axes));
  const bool never_empty = (count - 1).IsNonNegative();
  NodeRefs factors;
  while (terms.id() >= first_of_pass && factors.size() < kMostFactors) {
    const bool scales = never_empty && (terms.op() == kMul || terms.op() == kDiv);
    if (terms.op() != kNeg && !(scales && IsConstantAlong(terms.operand(1), axes, rank))) break;
    factors.push_back(terms);
    terms = terms.operand(0);
  }
  NodeRef sum = Reduce(ReduceKind::kSum, Reshape(terms, PadToRank(terms.shape(), rank)), axes);
  std::ranges::reverse(factors);
  for (const NodeRef factor : factors) {
    sum = factor.op() == kNeg ? -sum : Apply(factor.op().element_op(), sum, factor.operand(1));
  }
  return sum;
}

}  // namespace

NodeRef SumToOperand(const Edge& edge, NodeRef gradient, const Shape& from) {
  const int rank = static_cast<int>(from.size());
  const Shape to = PadToRank(edge.operand().shape(), rank);
  Shape thin = PadToRank(gradient.shape(), rank);
  Axes summed;
  Dim repeats = 1;
  for (int axis = 0; axis < rank; ++axis) {
    if (to[axis] != 1) continue;
    if (thin[axis] == 1) {
      repeats *= from[axis];
    } else {
      summed.push_back(axis);
      thin[axis] = 1;
    }
  }
  if (!summed.empty()) gradient = FactoredSum(gradient, summed, rank, edge.first_of_pass);
  if (repeats != 1) {
    const DType dtype = gradient.dtype();
    const NodeRef count = CastTo(Size(gradient.maker(), repeats, RealPart(dtype)), dtype);
    const NodeRef any = Apply(kNe, count, 0);
    gradient = Where(any, gradient * count, 0);
  }
  if (gradient.rank() <= edge.operand().rank()) return gradient;
  return Reshape(gradient, SizesOf(thin, AxisRange(rank - edge.operand().rank(), rank)));
}

NodeRef ThroughReduction(const Edge& edge) {
  Attributes attributes = edge.node.node().attributes;
  attributes.Erase(Attr::kAccumulate);
  attributes.Set(Attr::kOf, std::string(ShortName(edge.node.op().reduce_kind())));
  NodeRefs operands = edge.node.operands();
  operands[0] = Widen(operands[0]);
  operands.insert(operands.begin(), edge.adjoint);
  // The op is for real floats, as `grad` is, but a complex node may lie between y and x.
  if (IsComplex(edge.node.dtype())) return ReduceGradient(operands, attributes);
  return edge.node.maker().Add(OpKind::kReduceGrad, operands, std::move(attributes));
}

}  // namespace smelt::formula
