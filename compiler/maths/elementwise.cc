#include "compiler/maths/elementwise.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "compiler/maths/activations.h"
#include "compiler/maths/complex.h"
#include "compiler/maths/exponential.h"
#include "compiler/maths/float_bits.h"
#include "compiler/maths/half.h"
#include "compiler/maths/hyperbolic.h"
#include "compiler/maths/integer.h"
#include "compiler/maths/inverse_trigonometry.h"
#include "compiler/maths/power.h"
#include "compiler/maths/remainder.h"
#include "compiler/maths/trigonometry.h"

namespace smelt {
namespace {

using loops::Value;
using maths::Complex;

Complex AsComplex(const Element& z) { return {z.parts[0], z.parts[1]}; }

Element FromComplex(const Complex& z) {
  const int lanes = std::max(z.re.lanes(), z.im.lanes());
  const DType dtype = z.re.dtype() == DType::kF32 ? DType::kC64 : DType::kC128;
  return {dtype, {Splat(z.re, lanes), Splat(z.im, lanes)}};
}

Element Bool(Value value) { return {DType::kBool, {value}}; }

// There are three ways to a result of `like`'s dtype, which differ only for f16 and bf16: the value
// is one of that dtype already, comes straight from arithmetic on such values, or is any f32.
Element Exact(const Element& like, Value value) { return {like.dtype, {value}}; }

Element Arithmetic(const Element& like, Value value) {
  return Exact(like, IsHalf(like.dtype) ? maths::RoundArithmeticToHalf(value, like.dtype) : value);
}

Element Rounded(const Element& like, Value value) {
  return Exact(like, IsHalf(like.dtype) ? maths::RoundToHalf(value, like.dtype) : value);
}

Value Truth(const Element& x) { return CastElement(x, DType::kBool).value(); }

Element Add(const Element& a, const Element& b) {
  if (!IsComplex(a.dtype)) return Arithmetic(a, a.value() + b.value());
  return FromComplex({a.parts[0] + b.parts[0], a.parts[1] + b.parts[1]});
}

Element Sub(const Element& a, const Element& b) {
  if (!IsComplex(a.dtype)) return Arithmetic(a, a.value() - b.value());
  return FromComplex({a.parts[0] - b.parts[0], a.parts[1] - b.parts[1]});
}

Element Mul(const Element& a, const Element& b) {
  if (IsComplex(a.dtype)) return FromComplex(ComplexMul(AsComplex(a), AsComplex(b)));
  return Arithmetic(a, a.value() * b.value());
}

Element Div(const Element& a, const Element& b) {
  if (IsComplex(a.dtype)) return FromComplex(ComplexDiv(AsComplex(a), AsComplex(b)));
  if (IsInteger(a.dtype)) return Exact(a, maths::IntegerDiv(a.value(), b.value()));
  return Arithmetic(a, a.value() / b.value());
}

Element Neg(Element x) {
  for (Value& part : x.parts) part = -part;
  return x;
}

Element Magnitude(const Element& x) {
  if (IsComplex(x.dtype)) return {RealPart(x.dtype), {ComplexAbs(AsComplex(x))}};
  return Exact(x, IsFloat(x.dtype) ? Abs(x.value()) : maths::IntegerAbs(x.value()));
}

Value Sign(Value x) {
  // For a float, what is left is a zero or NaN, and adding 0 makes -0 into 0.
  return Select(x > 0, 1, Select(x < 0, -1, x + 0));
}

// NaN where the value is not known.
double KnownOrNan(Value x) {
  const std::optional<Scalar> number = maths::KnownNumber(x);
  return number ? ToDouble(*number) : maths::kNan;
}

// `pick` is Min or Max, which pass a NaN only in their second operand. Of two zeros, gives `a`.
Value Extreme(Value a, Value b, Value (*pick)(const loops::Operand&, const loops::Operand&)) {
  if (!IsFloat(a.dtype()) || !std::isnan(KnownOrNan(b))) return pick(b, a);
  if (std::abs(KnownOrNan(a)) > 0) return pick(a, b);
  // With `b` as the NaN, LLVM would merge the two selections into a slower one.
  return Select(IsNan(b), maths::kNan, pick(b, a));
}

Value Clamp(const Element& element, const Attributes& attributes) {
  const Value x = element.value();
  const auto bound = [&](Attr attr) -> std::optional<Value> {
    const auto* number = attributes.Find<Scalar>(attr);
    if (number == nullptr) return std::nullopt;
    return ConstantElement(x.builder(), element.dtype, *number).value();
  };
  const std::optional<Value> low = bound(Attr::kMin);
  const std::optional<Value> high = bound(Attr::kMax);
  const Value capped = high ? Min(*high, x) : x;
  if (!low) return capped;
  const bool in_order = !high || KnownOrNan(*low) < KnownOrNan(*high);
  return in_order ? Max(*low, capped) : Select(x < *low, *low, capped);
}

Value Equal(const Element& a, const Element& b) {
  const Value first = Eq(a.value(), b.value());
  return IsComplex(a.dtype) ? first & Eq(a.parts[1], b.parts[1]) : first;
}

Element Where(Value condition, const Element& if_true, const Element& if_false) {
  Element result = {if_true.dtype, {}};
  for (size_t i = 0; i < if_true.parts.size(); ++i) {
    result.parts.push_back(Select(condition, if_true.parts[i], if_false.parts[i]));
  }
  return result;
}

}  // namespace

Element EmitElementOp(ElementOp op, const Attributes& attributes,
                      absl::Span<const Element> operands) {
  const Element& a = operands.front();
  const Element& b = operands.back();
  const Value x = a.value();
  const Value y = b.value();
  switch (op) {
    case ElementOp::kAdd:
      return Add(a, b);
    case ElementOp::kSub:
      return Sub(a, b);
    case ElementOp::kMul:
      return Mul(a, b);
    case ElementOp::kDiv:
      return Div(a, b);
    case ElementOp::kFmod:
      return Exact(a, maths::Remainder(x, y));
    case ElementOp::kNeg:
      return Neg(a);
    case ElementOp::kPow:
      return Rounded(a, IsFloat(a.dtype) ? maths::Pow(x, y) : maths::IntegerPow(x, y));
    case ElementOp::kAbs:
      return Magnitude(a);
    case ElementOp::kSign:
      return Exact(a, Sign(x));
    case ElementOp::kMinimum:
      return Exact(a, Extreme(x, y, loops::Min));
    case ElementOp::kMaximum:
      return Exact(a, Extreme(x, y, loops::Max));
    case ElementOp::kClamp:
      return Exact(a, Clamp(a, attributes));
    case ElementOp::kSqrt:
      return Arithmetic(a, Sqrt(x));
    case ElementOp::kRsqrt:
      return Arithmetic(a, 1 / Sqrt(x));
    case ElementOp::kReciprocal:
      return Arithmetic(a, 1 / x);
    case ElementOp::kExp:
      return IsComplex(a.dtype) ? FromComplex(ComplexExp(AsComplex(a))) : Rounded(a, maths::Exp(x));
    case ElementOp::kExpm1:
      return Rounded(a, maths::Expm1(x));
    case ElementOp::kLog:
      return Rounded(a, maths::Log(x));
    case ElementOp::kLog1p:
      return Rounded(a, maths::Log1p(x));
    case ElementOp::kSin:
      return Rounded(a, maths::SinCos(x).sin);
    case ElementOp::kCos:
      return Rounded(a, maths::SinCos(x).cos);
    case ElementOp::kTan:
      return Rounded(a, maths::Tan(x));
    case ElementOp::kTanh:
      return Rounded(a, maths::Tanh(x));
    case ElementOp::kErf:
      return Rounded(a, maths::Erf(x));
    case ElementOp::kFloor:
      return Exact(a, Floor(x));
    case ElementOp::kCeil:
      return Exact(a, Ceil(x));
    case ElementOp::kRound:
      return Exact(a, RoundEven(x));
    case ElementOp::kRelu:
      return Exact(a, Max(0, x));
    case ElementOp::kLeakyRelu:
      return Arithmetic(a, Select(x < 0, x * ToDouble(attributes.Get<Scalar>(Attr::kAlpha)), x));
    case ElementOp::kSigmoid:
      return Rounded(a, maths::Sigmoid(x));
    case ElementOp::kSoftplus:
      return Rounded(a, maths::Softplus(x));
    case ElementOp::kGelu: {
      const bool by_tanh = attributes.Get<std::string>(Attr::kApproximate) == "tanh";
      return Rounded(a, by_tanh ? maths::GeluByTanh(x) : maths::Gelu(x));
    }
    case ElementOp::kEq:
      return Bool(Equal(a, b));
    case ElementOp::kNe:
      return Bool(~Equal(a, b));
    case ElementOp::kLt:
      return Bool(x < y);
    case ElementOp::kLe:
      return Bool(x <= y);
    case ElementOp::kGt:
      return Bool(x > y);
    case ElementOp::kGe:
      return Bool(x >= y);
    case ElementOp::kIsNan:
      return Bool(IsNan(x));
    case ElementOp::kIsInf:
      return Bool(IsFloat(a.dtype) ? maths::IsInf(x)
                                   : Splat(x.builder().Constant(DType::kBool, 0), x.lanes()));
    case ElementOp::kAnd:
      return Bool(Truth(a) & Truth(b));
    case ElementOp::kOr:
      return Bool(Truth(a) | Truth(b));
    case ElementOp::kXor:
      return Bool(Truth(a) ^ Truth(b));
    case ElementOp::kNot:
      return Bool(~Truth(a));
    case ElementOp::kWhere:
      return Where(Truth(a), operands[1], b);
    case ElementOp::kCast:
      return CastElement(a, attributes.Get<DType>(Attr::kDType));
    case ElementOp::kComplex:
      return FromComplex({x, y});
    case ElementOp::kReal:
      return {RealPart(a.dtype), {x}};
    case ElementOp::kImag:
      return {RealPart(a.dtype), {a.parts[1]}};
    case ElementOp::kConj:
      return FromComplex({x, -a.parts[1]});
    case ElementOp::kAsin:
      return Rounded(a, maths::Asin(x));
    case ElementOp::kAcos:
      return Rounded(a, maths::Acos(x));
    case ElementOp::kSinh:
      return Rounded(a, maths::Sinh(x));
    case ElementOp::kCosh:
      return Rounded(a, maths::Cosh(x));
    case ElementOp::kAsinh:
      return Rounded(a, maths::Asinh(x));
    case ElementOp::kAcosh:
      return Rounded(a, maths::Acosh(x));
    case ElementOp::kAtanh:
      return Rounded(a, maths::Atanh(x));
    case ElementOp::kLog2:
      return Rounded(a, maths::Log2(x));
    case ElementOp::kLog10:
      return Rounded(a, maths::Log10(x));
    case ElementOp::kAtan:
      return Rounded(a, maths::Atan2(x, loops::Operand(1).Beside(x)));
    case ElementOp::kAtan2:
      return Rounded(a, maths::Atan2(x, y));
    case ElementOp::kHypot:
      return Rounded(a, maths::Hypot(x, y));
    case ElementOp::kBitAnd:
      return Exact(a, x & y);
    case ElementOp::kBitOr:
      return Exact(a, x | y);
    case ElementOp::kBitXor:
      return Exact(a, x ^ y);
    case ElementOp::kBitNot:
      return Exact(a, ~x);
    case ElementOp::kShiftLeft:
      return Exact(a, maths::ShiftLeft(x, y));
    case ElementOp::kShiftRight:
      return Exact(a, maths::ShiftRight(x, y));
    case ElementOp::kPopcount:
      return Exact(a, maths::Popcount(x));
  }
  return a;
}

}  // namespace smelt
