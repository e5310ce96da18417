#include <algorithm>
#include <array>
#include <cmath>

#include "ir/interpreter/element.h"
#include "ir/tolerance/radii.h"

namespace smelt {
namespace {

using enum ElementOp;

// The promised 4, and the interpreter's own rounding.
constexpr double kMathsUlps = 4.5;
constexpr double kComplexUlps = 16;

bool IsAny(ElementOp op, std::initializer_list<ElementOp> ops) {
  return std::ranges::count(ops, op) > 0;
}

double Distance(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isfinite(a) && std::isfinite(b) ? std::abs(a - b) : kUnknown;
}

// The most that the result moves at the corners of the operands' ranges. That bounds any op which,
// rounding included, is monotonic in each operand there.
double CornerSpread(const Node& node, DType data, absl::Span<const Ball> operands,
                    const Scalar& result) {
  double spread = 0;
  std::array<Scalar, 2> corner;
  for (unsigned signs = 0; signs < (1U << operands.size()); ++signs) {
    for (unsigned i = 0; i < operands.size(); ++i) {
      const double offset = ((signs >> i) & 1U) == 0 ? operands[i].radius : -operands[i].radius;
      corner[i] = Cast(ToDouble(operands[i].value) + offset, data);
    }
    const Scalar moved = EvaluateElement(node, {corner.data(), operands.size()});
    if (!IsFloat(node.type.dtype) && moved != result) return kUnknown;
    spread = std::max(spread, Distance(ToDouble(moved), ToDouble(result)));
  }
  return spread;
}

// Whether the result jumps within the operands' ranges, in a way that their corners do not show.
// The sign of a zero is never known, so a pole counts even for an exact operand.
bool MayJump(const Node& node, const Ball& a, const Ball& b) {
  const ElementOp op = node.op.element_op();
  const auto may_be_zero = [](const Ball& x) { return x.magnitude() <= x.radius; };
  if (op == kEq || op == kNe) {
    return Ball{a.complex() - b.complex(), a.radius + b.radius}.straddles_zero();
  }
  if (IsAny(op, {kAnd, kOr, kXor, kNot}) || (op == kCast && node.type.dtype == DType::kBool)) {
    return a.straddles_zero() || b.straddles_zero();
  }
  if (IsAny(op, {kDiv, kReciprocal, kRsqrt})) return may_be_zero(b);
  if (op == kFmod) return a.radius + b.radius > 0;
  if (op == kAtan2) return may_be_zero(a) && ToDouble(b.value) <= b.radius;
  if (op == kTan) return std::abs(std::cos(ToDouble(a.value))) < 2 * a.radius;
  if (op != kPow) return false;
  return (may_be_zero(a) && ToDouble(b.value) <= b.radius) || a.straddles_zero() ||
         (ToDouble(a.value) < 0 && b.radius > 0);
}

double ComplexRadius(const Node& node, const Ball& a, const Ball& b, const Scalar& result) {
  const ElementOp op = node.op.element_op();
  const bool is_exact = a.radius == 0 && b.radius == 0;
  if (op == kEq || op == kNe || node.type.dtype == DType::kBool) return 0;
  if (IsInteger(node.type.dtype)) return is_exact ? 0 : kUnknown;
  if (is_exact && !IsAny(op, {kMul, kDiv, kAbs, kExp})) return 0;
  const Precision precision = Precision::Of(node.type.dtype);
  const double size = Ball{result}.magnitude();
  if (!(a.magnitude() + b.magnitude() + size < precision.largest / 4)) return kUnknown;
  double spread = a.radius + b.radius;
  if (op == kMul) spread = (a.radius * (b.magnitude() + b.radius)) + (a.magnitude() * b.radius);
  if (op == kDiv) spread = (a.radius + (size * b.radius)) / (b.magnitude() - b.radius);
  if (op == kExp) spread = (size + precision.smallest) * std::expm1(a.radius);
  return spread + precision.Ulps(kComplexUlps, size + spread);
}

// The error that the op itself may have, beyond exact rounding.
double OwnError(const Node& node, const Ball& a, const Ball& b, const Ball& result) {
  const ElementOp op = node.op.element_op();
  const DType dtype = node.type.dtype;
  const Precision precision = Precision::Of(dtype);
  const double size = result.magnitude() + result.radius;
  if (Is(op, kApproximated)) {
    if (!std::isfinite(size)) return 0;
    const double extra = op == kGelu && std::isfinite(a.magnitude()) ? a.magnitude() : 0;
    return precision.Ulps(IsHalf(dtype) ? 1 : kMathsUlps, size) +
           (Precision::Of(ComputeType(dtype)).epsilon * extra);
  }
  // A product may go into an add unrounded.
  if (op != kMul || IsHalf(dtype) || !std::isfinite(a.magnitude() + b.magnitude())) return 0;
  const double lost = std::fma(ToDouble(a.value), ToDouble(b.value), -ToDouble(result.value));
  return lost == 0 && a.radius + b.radius == 0 ? 0 : precision.Ulps(0.5, size);
}

}  // namespace

Precision Precision::Of(DType dtype) {
  if (dtype == DType::kF16) return {0x1p-10, 0x1p-24, 65504};
  if (dtype == DType::kBF16) return {0x1p-7, 0x1p-133, 0x1.fep127};
  if (RealPart(dtype) == DType::kF32) return {0x1p-23, 0x1p-149, 0x1.fffffep127};
  return {0x1p-52, 0x1p-1074, std::numeric_limits<double>::max()};
}

double ElementRadius(const Node& node, DType data, absl::Span<const Ball> operands,
                     const Scalar& result) {
  const ElementOp op = node.op.element_op();
  const Ball& a = operands.front();
  const Ball& b = operands.back();
  if (op == kWhere) return a.radius > 0 ? kUnknown : operands[a.magnitude() > 0 ? 1 : 2].radius;
  if (a.radius + b.radius == kUnknown) return kUnknown;
  if (!IsFloat(data) && !IsComplex(data)) return 0;
  if (MayJump(node, a, b)) return kUnknown;
  if (IsComplex(data) || IsComplex(node.type.dtype)) return ComplexRadius(node, a, b, result);
  double spread = a.radius + b.radius == 0 ? 0 : CornerSpread(node, data, operands, result);
  if (!IsFloat(node.type.dtype)) return spread;
  // These turn, but with a slope of at most 1.13.
  if (IsAny(op, {kSin, kCos, kGelu})) spread = std::max(spread, 1.13 * a.radius);
  // These are least at zero, which may lie between the corners.
  if (op == kHypot) spread = std::max(spread, a.radius + b.radius);
  if (op == kCosh && a.straddles_zero()) spread = std::max(spread, ToDouble(result) - 1);
  return spread + OwnError(node, a, b, {result, spread});
}

}  // namespace smelt
