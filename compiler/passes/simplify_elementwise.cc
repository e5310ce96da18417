#include <cmath>
#include <optional>

#include "compiler/passes/simplify_rules.h"
#include "ir/rewrite/formula.h"

namespace smelt::formula {
namespace {

using enum ElementOp;

std::optional<double> RealScalar(NodeRef x) {
  if (x.op() != OpKind::kConstant || x.rank() > 0 || IsComplex(x.dtype())) return std::nullopt;
  return ToDouble(x.attribute<Tensor>(Attr::kValue).Get(0));
}

// Adding 0 to a float is no identity: it turns -0 into 0.
bool AddsNothing(double term, DType dtype) {
  return term == 0 && (!IsFloat(dtype) || std::signbit(term));
}

bool HasExactReciprocal(double x, DType dtype) {
  int exponent = 0;
  return IsFloat(dtype) && std::abs(std::frexp(x, &exponent)) == 0.5 && std::isfinite(1 / x) &&
         ToDouble(Cast(1 / x, dtype)) == 1 / x;
}

// A cheaper form of `x op number`.
std::optional<NodeRef> WithNumber(ElementOp op, NodeRef x, double number) {
  const DType dtype = x.dtype();
  if (op == kAdd && AddsNothing(number, dtype)) return x;
  if (op == kSub && AddsNothing(-number, dtype)) return x;
  if ((op == kMul || op == kDiv || op == kPow) && number == 1) return x;
  if (op == kDiv && HasExactReciprocal(number, dtype)) return x * (1 / number);
  if (op != kPow) return std::nullopt;
  if (number == 2) return x * x;
  // Two roundings are within what `pow` is allowed, but for f16 and bf16.
  if (number == 3 && !IsHalf(dtype)) return x * x * x;
  if (number == -1 && IsFloat(dtype)) return Apply(kReciprocal, x);
  return std::nullopt;
}

std::optional<NodeRef> Shortcut(const Node& node, const NodeRefs& operands) {
  const ElementOp op = node.op.element_op();
  const NodeRef x = operands.front();
  if (op == kCast && x.dtype() == node.type.dtype) return x;
  if (op == kNeg && x.op() == kNeg) return x.operand(0);
  const std::optional<double> first = RealScalar(x);
  if (op == kWhere && first) return operands[*first != 0 ? 1 : 2];
  if (operands.size() != 2) return std::nullopt;
  const std::optional<double> second = RealScalar(operands[1]);
  if (second) return WithNumber(op, x, *second);
  if (first && (op == kAdd || op == kMul)) return WithNumber(op, operands[1], *first);
  return std::nullopt;
}

}  // namespace

NodeRef SimplestElementwise(const Node& node, NodeRefs operands) {
  for (NodeRef& operand : operands) operand = Unbroadcast(operand);
  NodeRef thin = Folded(operands.front().maker().Add(node.op, operands, node.attributes));
  if (thin.op() == node.op) thin = Shortcut(node, operands).value_or(thin);
  return SimplestBroadcast(thin, node.type.shape);
}

}  // namespace smelt::formula
