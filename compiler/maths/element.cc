#include "compiler/maths/element.h"

#include <cmath>
#include <complex>
#include <cstdint>
#include <variant>

#include "compiler/maths/half.h"

namespace smelt {
namespace {

using loops::Value;

Value Saturate(Value x, DType integer) {
  const int value_bits = 8 * ByteSize(integer) - (IsSigned(integer) ? 1 : 0);
  const double limit = std::ldexp(1.0, value_bits);
  const Value above_lowest = IsSigned(integer) ? Select(IsNan(x), 0, Max(x, -limit)) : Max(x, 0);
  return Select(x >= limit, ~uint64_t{0} >> (64 - value_bits), Convert(above_lowest, integer));
}

// Neither dtype is complex.
Value CastPart(Value x, DType from, DType to) {
  if (from == to) return x;
  if (IsHalf(to)) return maths::RoundToHalf(x, to);
  if (IsFloat(from) && IsInteger(to)) return Saturate(x, to);
  return Convert(x, to);
}

}  // namespace

DType RegisterType(DType dtype) { return ComputeType(RealPart(dtype)); }

DType MemoryType(DType dtype) {
  if (dtype == DType::kBool) return DType::kU8;
  return IsHalf(dtype) ? DType::kU16 : RealPart(dtype);
}

Value FromMemory(Value bits, DType dtype) {
  if (dtype == DType::kBool) return Ne(bits, 0);
  return IsHalf(dtype) ? maths::HalfFromBits(bits, dtype) : bits;
}

Value ToMemory(Value part, DType dtype) {
  if (dtype == DType::kBool) return Convert(part, DType::kU8);
  return IsHalf(dtype) ? maths::HalfToBits(part, dtype) : part;
}

Element ConstantElement(loops::Builder& builder, DType dtype, const Scalar& value) {
  const Scalar rounded = Cast(value, dtype);
  const DType part = RegisterType(dtype);
  if (!IsComplex(dtype)) return {dtype, {builder.Constant(part, rounded)}};
  const auto z = std::get<std::complex<double>>(rounded);
  return {dtype, {builder.Constant(part, z.real()), builder.Constant(part, z.imag())}};
}

Element CastElement(const Element& element, DType dtype) {
  Element result = {dtype, {}};
  for (const Value part : element.parts) {
    result.parts.push_back(CastPart(part, RealPart(element.dtype), RealPart(dtype)));
  }
  const Value real = result.value();
  if (!IsComplex(dtype)) {
    const bool either_part = dtype == DType::kBool && IsComplex(element.dtype);
    result.parts = {either_part ? real | result.parts[1] : real};
  } else if (!IsComplex(element.dtype)) {
    result.parts.push_back(Splat(loops::Operand(0).Beside(real), real.lanes()));
  }
  return result;
}

}  // namespace smelt
