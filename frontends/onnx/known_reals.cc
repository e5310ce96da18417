#include "frontends/onnx/known_reals.h"

#include <cmath>
#include <numeric>

namespace smelt::onnx_import {
namespace {

using enum ElementOp;
using Fraction = std::optional<std::pair<Dim, Dim>>;

std::optional<RealDim> RealOf(const KnownElement& element) {
  if (const auto* real = std::get_if<KnownReal>(&element)) return real->value;
  if (const auto* whole = std::get_if<Dim>(&element)) return RealDim::Of(*whole);
  const double number = ToDouble(std::get<Scalar>(element));
  return std::isfinite(number) ? std::optional(RealDim(number)) : std::nullopt;
}

// Such a product is exact in f32 up to a size of a million.
Fraction ExactProduct(const KnownElement& whole, const KnownElement& factor) {
  constexpr int64_t kParts = 1024;
  constexpr int64_t kMostParts = 16;
  const std::optional<Dim> size = AsDim(whole);
  const auto* number = std::get_if<Scalar>(&factor);
  if (!size || number == nullptr || !Fits(ToDouble(*number) * kParts, DType::kI32))
    return std::nullopt;
  const auto parts = static_cast<int64_t>(ToDouble(*number) * kParts);
  const int64_t common = std::gcd(parts, kParts);
  return std::abs(parts / common) < kMostParts
             ? Fraction({*size * (parts / common), kParts / common})
             : std::nullopt;
}

Fraction FractionOf(ElementOp op, const KnownElement& a, const KnownElement& b) {
  if (op == kMul) return AsDim(a) ? ExactProduct(a, b) : ExactProduct(b, a);
  const std::optional<Dim> dividend = AsDim(a);
  const std::optional<Dim> divisor = AsDim(b);
  if (op != kDiv || !dividend || !divisor || !divisor->IsNonNegative()) return std::nullopt;
  return std::pair(*dividend, *divisor);
}

Dim FloorOf(const KnownReal& x) {
  return x.fraction ? x.fraction->first / x.fraction->second : x.value.Floor();
}

Dim CeilingOf(const KnownReal& x) {
  return x.fraction ? CeilDiv(x.fraction->first, x.fraction->second) : x.value.Ceiling();
}

// These give 0 or 1.
Dim IsBelow(const RealDim& a, const RealDim& b) { return Min(Max(0 - (a - b).Floor(), 0), 1); }
Dim IsUnequal(const RealDim& a, const RealDim& b) { return IsBelow(a, b) + IsBelow(b, a); }

RealDim Chosen(const Dim& condition, const RealDim& a, const RealDim& b) {
  return (RealDim::Of(condition) * a) + (RealDim::Of(1 - condition) * b);
}

std::optional<Dim> WholeResult(const Node& node, const KnownReal& x, const RealDim& b) {
  const RealDim& a = x.value;
  if (node.op == kFloor) return FloorOf(x);
  if (node.op == kCeil) return CeilingOf(x);
  // Beside 1.5 * 2^52, an f64 has no room for a fraction.
  if (node.op == kRound) return (a + RealDim(0x1.8p52) - RealDim(0x1.8p52)).Floor();
  if (node.op == kCast && node.type.dtype == DType::kBool) return IsUnequal(a, RealDim(0));
  if (node.op == kCast && IsSigned(node.type.dtype) && ByteSize(node.type.dtype) >= 4)
    return Max(FloorOf(x), 0) + Min(CeilingOf(x), 0);
  if (node.op == kSign) return IsBelow(RealDim(0), a) - IsBelow(a, RealDim(0));
  if (node.op == kLt) return IsBelow(a, b);
  if (node.op == kGt) return IsBelow(b, a);
  if (node.op == kLe) return 1 - IsBelow(b, a);
  if (node.op == kGe) return 1 - IsBelow(a, b);
  if (node.op == kNe) return IsUnequal(a, b);
  if (node.op == kEq) return 1 - IsUnequal(a, b);
  return std::nullopt;
}

std::optional<RealDim> RealResult(ElementOp op, const RealDim& a, const RealDim& b) {
  if (op == kCast) return a;
  if (op == kAdd) return a + b;
  if (op == kSub) return a - b;
  if (op == kMul) return a * b;
  if (op == kDiv) return a / b;
  if (op == kPow) return Power(a, b);
  if (op == kSqrt) return Power(a, RealDim(0.5));
  if (op == kReciprocal) return RealDim(1) / a;
  if (op == kNeg) return a * RealDim(-1);
  if (op == kAbs) return Chosen(IsBelow(a, RealDim(0)), a * RealDim(-1), a);
  if (op == kRelu) return Chosen(IsBelow(a, RealDim(0)), RealDim(0), a);
  if (op == kMinimum) return Chosen(IsBelow(a, b), a, b);
  if (op == kMaximum) return Chosen(IsBelow(a, b), b, a);
  return std::nullopt;
}

}  // namespace

std::optional<KnownElement> ApplyToReals(const Node& node, absl::Span<const KnownElement> elements,
                                         DType operands) {
  const auto is_wide = [](DType dtype) { return dtype == DType::kF32 || dtype == DType::kF64; };
  const ElementOp op = node.op.element_op();
  const std::optional<RealDim> a = RealOf(elements[op == kWhere ? 1 : 0]);
  const std::optional<RealDim> b = RealOf(elements.back());
  if (!a || !b || !is_wide(op == kWhere ? node.type.dtype : operands)) return std::nullopt;

  const auto* real = std::get_if<KnownReal>(&elements.front());
  const KnownReal x = real != nullptr ? *real : KnownReal{*a};
  if (const std::optional<Dim> whole = WholeResult(node, x, *b))
    return whole->valid() ? std::optional<KnownElement>(*whole) : std::nullopt;
  const std::optional<RealDim> result =
      op == kWhere ? Chosen(AsDim(elements.front()).value_or(0), *a, *b) : RealResult(op, *a, *b);
  if (!result || !is_wide(node.type.dtype)) return std::nullopt;
  return KnownReal{node.type.dtype == DType::kF32 ? result->Narrowed() : *result,
                   op == kCast ? x.fraction : FractionOf(op, elements.front(), elements.back())};
}

}  // namespace smelt::onnx_import
