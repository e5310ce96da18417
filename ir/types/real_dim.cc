#include "ir/types/real_dim.h"

#include <cmath>

#include "ir/types/dim_algebra.h"

namespace smelt {

using Function = DimAlgebra::Atom::Kind;

std::optional<int64_t> DimAlgebra::EvaluateReal(Function kind, int64_t left, int64_t right) {
  const auto a = std::bit_cast<double>(left);
  const auto b = std::bit_cast<double>(right);
  if (kind == Function::kFloor)
    return std::abs(a) < 0x1p63 ? std::optional(static_cast<int64_t>(std::floor(a))) : std::nullopt;
  auto result = static_cast<double>(left);
  if (kind == Function::kNarrow) result = static_cast<float>(a);
  if (kind == Function::kRealAdd) result = a + b;
  if (kind == Function::kRealMultiply) result = a * b;
  if (kind == Function::kRealDivide) result = a / b;
  if (kind == Function::kRealPower) result = b == 0.5 ? std::sqrt(a) : std::pow(a, b);
  return std::isfinite(result) ? std::optional(std::bit_cast<int64_t>(result)) : std::nullopt;
}

Dim DimAlgebra::RealFunction(Function kind, const Dim& left, const Dim& right) {
  if (!left.is_constant() || !right.is_constant()) return Opaque(kind, left, right);
  const std::optional<int64_t> value = EvaluateReal(kind, left.constant_, right.constant_);
  return value ? Dim(*value) : Invalid(Fault::kOverflow);
}

RealDim RealDim::Of(const Dim& whole) {
  return RealDim(std::in_place, DimAlgebra::RealFunction(Function::kFloat, whole));
}

RealDim RealDim::Narrowed() const {
  return RealDim(std::in_place, DimAlgebra::RealFunction(Function::kNarrow, bits_));
}

Dim RealDim::Floor() const { return DimAlgebra::RealFunction(Function::kFloor, bits_); }

RealDim operator+(const RealDim& a, const RealDim& b) {
  return RealDim(std::in_place, DimAlgebra::RealFunction(Function::kRealAdd, a.bits_, b.bits_));
}

RealDim operator*(const RealDim& a, const RealDim& b) {
  return RealDim(std::in_place,
                 DimAlgebra::RealFunction(Function::kRealMultiply, a.bits_, b.bits_));
}

RealDim operator/(const RealDim& a, const RealDim& b) {
  return RealDim(std::in_place, DimAlgebra::RealFunction(Function::kRealDivide, a.bits_, b.bits_));
}

RealDim Power(const RealDim& base, const RealDim& exponent) {
  return RealDim(std::in_place,
                 DimAlgebra::RealFunction(Function::kRealPower, base.bits_, exponent.bits_));
}

}  // namespace smelt
