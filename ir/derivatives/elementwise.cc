#include <numbers>
#include <optional>
#include <string>

#include "ir/derivatives/rules.h"
#include "ir/rewrite/formula.h"

namespace smelt::formula {
namespace {

using enum ElementOp;

// The node's result. That of an f16 or bf16 node is computed again, without its rounding.
NodeRef WideResult(NodeRef node) {
  if (!IsHalf(node.dtype())) return node;
  NodeRefs operands = node.operands();
  for (NodeRef& operand : operands) operand = Widen(operand);
  return node.maker().Add(node.op(), operands, node.node().attributes);
}

NodeRef Square(NodeRef x) { return x * x; }

// This form keeps its digits near 1.
NodeRef OneLessSquare(NodeRef x) {
  const NodeRef below = 1 - x;
  return below * (x + 1);
}

NodeRef GeluSlope(NodeRef node, NodeRef unbounded) {
  // Beyond this the slope is 0 or 1 to the last bit, and the formulae would give infinity times 0.
  constexpr double kFlat = 40;
  constexpr double kRootOfTwoOverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  constexpr double kCubic = 0.044715;
  const NodeRef x = node.maker().Add(kClamp, {unbounded},
                                     {{Attr::kMin, Scalar(-kFlat)}, {Attr::kMax, Scalar(kFlat)}});
  const NodeRef square = Square(x);
  if (node.attribute<std::string>(Attr::kApproximate) == "none") {
    const NodeRef share = (Apply(kErf, x * (std::numbers::sqrt2 / 2)) + 1) * 0.5;
    return share + x * Apply(kExp, square * -0.5) * (kRootOfTwoOverPi / 2);
  }
  // (1 + tanh(u)) / 2 is sigmoid(2 u).
  const NodeRef linear = x * (2 * kRootOfTwoOverPi);
  const NodeRef share = Apply(kSigmoid, linear * (square * kCubic + 1));
  const NodeRef spread = share * (1 - share);
  return share + spread * linear * (square * (3 * kCubic) + 1);
}

NodeRef ThroughClamp(NodeRef node, NodeRef x, NodeRef g) {
  for (const auto& [attr, test] : {std::pair(Attr::kMin, kGe), std::pair(Attr::kMax, kLe)}) {
    if (!node.node().attributes.Has(attr)) continue;
    g = Where(Apply(test, x, ToDouble(node.attribute<Scalar>(attr))), g, 0);
  }
  return g;
}

// `loses` compares this operand with the other.
NodeRef ThroughExtreme(ElementOp loses, NodeRef x, NodeRef other, NodeRef g) {
  const NodeRef share = Where(Apply(kNe, x, other), g, g * 0.5);
  return Where(Apply(loses, x, other), Number(g, 0), share);
}

NodeRef PowerSlope(NodeRef node, int position) {
  const NodeRef base = Widen(node.operand(0));
  const NodeRef exponent = Widen(node.operand(1));
  if (position == 0) {
    return Where(Apply(kNe, exponent, 0), exponent * Apply(kPow, base, exponent - 1), 0);
  }
  const NodeRef is_zero = Apply(kEq, base, 0);
  const NodeRef flat = Apply(kAnd, is_zero, Apply(kGe, exponent, 0));
  const NodeRef logarithm = Apply(kLog, Where(flat, Number(base, 1), base));
  return WideResult(node) * logarithm;
}

NodeRef ThroughAbs(NodeRef node, NodeRef x, NodeRef g) {
  if (!IsComplex(x.dtype())) return g * Apply(kSign, x);
  const NodeRef length = Where(Apply(kNe, node, 0), node, 1);
  return x * CastTo(g / length, x.dtype());
}

// The gradient by one operand, before any broadcast of that operand is undone.
std::optional<NodeRef> Gradient(const Edge& edge) {
  const NodeRef node = edge.node;
  const NodeRef g = edge.adjoint;
  const NodeRef x = Widen(edge.operand());
  const bool first = edge.position == 0;
  const auto other = [&] { return Widen(node.operand(1 - edge.position)); };
  const auto y = [&] { return WideResult(node); };
  switch (node.op().element_op()) {
    case kAdd:
      return g;
    case kSub:
      return first ? g : -g;
    case kMul:
      return g * Conjugate(other());
    case kDiv:
      if (first) return g / Conjugate(other());
      return -(g * Conjugate(y()) / Conjugate(x));
    case kFmod:
      return first ? g : -(g * Apply(kRound, (other() - y()) / x));
    case kNeg:
      return -g;
    case kPow:
      return g * PowerSlope(node, edge.position);
    case kAbs:
      return ThroughAbs(node, x, g);
    case kMinimum:
      return ThroughExtreme(kGt, x, other(), g);
    case kMaximum:
      return ThroughExtreme(kLt, x, other(), g);
    case kClamp:
      return ThroughClamp(node, x, g);
    case kSqrt:
      return g / (y() * 2);
    case kRsqrt: {
      const NodeRef root = y();
      return g * root * Square(root) * -0.5;
    }
    case kReciprocal:
      return -(g * Square(y()));
    case kExp:
      return g * Conjugate(y());
    case kExpm1:
      return g * Apply(kExp, x);
    case kLog:
      return g / x;
    case kLog1p:
      return g / (x + 1);
    case kSin:
      return g * Apply(kCos, x);
    case kCos:
      return -(g * Apply(kSin, x));
    case kTan:
      return g * (Square(y()) + 1);
    case kTanh:
      return g * (1 - Square(y()));
    case kErf:
      return g * (Apply(kExp, -Square(x)) * (2 * std::numbers::inv_sqrtpi));
    case kRelu:
      return Where(Apply(kLe, x, 0), Number(g, 0), g);
    case kLeakyRelu: {
      const NodeRef leak = g * ToDouble(node.attribute<Scalar>(Attr::kAlpha));
      return Where(Apply(kGt, x, 0), g, leak);
    }
    case kSigmoid: {
      const NodeRef share = y();
      return g * (share * (1 - share));
    }
    case kSoftplus:
      return g * Apply(kSigmoid, x);
    case kGelu:
      return g * GeluSlope(node, x);
    case kWhere:
      if (edge.position == 1) return Where(node.operand(0), g, 0);
      return Where(node.operand(0), Number(g, 0), g);
    case kCast:
    case kReal:
      return CastTo(g, x.dtype());
    case kComplex:
      return Apply(first ? kReal : kImag, g);
    case kImag:
      return Apply(kComplex, Number(g, 0), g);
    case kConj:
      return Conjugate(g);
    case kAsin:
      return g * Apply(kRsqrt, OneLessSquare(x));
    case kAcos:
      return -(g * Apply(kRsqrt, OneLessSquare(x)));
    case kAtan:
      return g / (Square(x) + 1);
    case kAtan2: {
      const NodeRef length = Apply(kHypot, x, other());
      const NodeRef slope = other() / length / length;
      return g * (first ? slope : -slope);
    }
    case kSinh:
      return g * Apply(kCosh, x);
    case kCosh:
      return g * Apply(kSinh, x);
    case kAsinh:
      return g / Apply(kHypot, x, 1);
    case kAcosh: {
      const NodeRef root = Apply(kSqrt, x - 1);
      return g / (root * Apply(kSqrt, x + 1));
    }
    case kAtanh:
      return g / OneLessSquare(x);
    case kHypot:
      return g * (x / y());
    case kLog2:
      return g / (x * std::numbers::ln2);
    case kLog10:
      return g / (x * std::numbers::ln10);
    case kBitAnd:
    case kBitOr:
    case kBitXor:
    case kBitNot:
    case kShiftLeft:
    case kShiftRight:
    case kPopcount:
    case kSign:
    case kFloor:
    case kCeil:
    case kRound:
    case kEq:
    case kNe:
    case kLt:
    case kLe:
    case kGt:
    case kGe:
    case kIsNan:
    case kIsInf:
    case kAnd:
    case kOr:
    case kXor:
    case kNot:
      break;
  }
  return std::nullopt;
}

}  // namespace

std::optional<NodeRef> ThroughElementwise(const Edge& edge) {
  const std::optional<NodeRef> gradient = Gradient(edge);
  if (!gradient) return std::nullopt;
  return SumToOperand(edge, *gradient, edge.node.shape());
}

}  // namespace smelt::formula
