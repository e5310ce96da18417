#include "ir/interpreter/element.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <functional>
#include <numbers>
#include <string>
#include <type_traits>

namespace smelt {
namespace {

using enum ElementOp;
using Complex = std::complex<double>;
using Wide = long double;

Scalar Truth(bool value) { return int64_t{value ? 1 : 0}; }
bool IsTrue(const Scalar& value) { return ToDouble(Cast(value, DType::kBool)) != 0; }

// Applies `f` to two elements of one dtype. Integers go as their bits, so that they wrap.
template <typename F>
Scalar Arithmetic(const Scalar& a, const Scalar& b, F f) {
  return std::visit(
      [&]<typename T>(T left) -> Scalar {
        using Held = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
        return f(static_cast<Held>(left), static_cast<Held>(std::get<T>(b)));
      },
      a);
}

Scalar Negate(const Scalar& x) {
  return Arithmetic(x, x, [](auto value, auto) { return -value; });
}

Scalar Multiply(const Scalar& a, const Scalar& b) {
  if (!std::holds_alternative<Complex>(a)) return Arithmetic(a, b, std::multiplies());
  const std::complex<Wide> x = std::get<Complex>(a);
  const std::complex<Wide> y = std::get<Complex>(b);
  // NumPy's formula. C++'s own turns some NaN results into infinities.
  return Complex(std::complex<Wide>((x.real() * y.real()) - (x.imag() * y.imag()),
                                    (x.real() * y.imag()) + (x.imag() * y.real())));
}

Scalar Divide(const Scalar& a, const Scalar& b) {
  return std::visit(
      [&]<typename T>(T dividend) -> Scalar {
        const T divisor = std::get<T>(b);
        if constexpr (std::is_integral_v<T>) {
          if (divisor == 0) return T{0};
          if (std::is_signed_v<T> && divisor == T(-1)) return Negate(a);
        }
        if constexpr (std::is_same_v<T, Complex>) {
          return Complex(std::complex<Wide>(dividend) / std::complex<Wide>(divisor));
        } else {
          return dividend / divisor;
        }
      },
      a);
}

Scalar Remainder(const Scalar& a, const Scalar& b) {
  if (const auto* real = std::get_if<double>(&a)) return std::fmod(*real, ToDouble(b));
  if (ToDouble(b) == 0) return b;
  if (const auto* whole = std::get_if<uint64_t>(&a)) return *whole % std::get<uint64_t>(b);
  return ToDouble(b) == -1 ? 0 : std::get<int64_t>(a) % std::get<int64_t>(b);
}

Scalar Power(const Scalar& base, const Scalar& exponent, DType dtype) {
  if (IsFloat(dtype))
    return static_cast<double>(std::pow(Wide{ToDouble(base)}, ToDouble(exponent)));
  const bool inverts = ToDouble(exponent) < 0;
  uint64_t factor = std::get<uint64_t>(Cast(base, DType::kU64));
  uint64_t power = 1;
  for (auto bits = std::get<uint64_t>(Cast(inverts ? Negate(exponent) : exponent, DType::kU64));
       bits != 0; bits /= 2) {
    if (bits % 2 == 1) power *= factor;
    factor *= factor;
  }
  return inverts ? Divide(int64_t{1}, Cast(power, dtype)) : power;
}

Scalar Magnitude(const Scalar& x) {
  if (const auto* complex = std::get_if<Complex>(&x)) return std::abs(*complex);
  return std::signbit(ToDouble(x)) ? Negate(x) : x;
}

Scalar Sign(const Scalar& x) {
  if (IsNan(x)) return x;
  return int64_t{(ToDouble(x) > 0 ? 1 : 0) - (ToDouble(x) < 0 ? 1 : 0)};
}

Scalar Clamp(const Scalar& x, const Attributes& attributes) {
  const auto* low = attributes.Find<Scalar>(Attr::kMin);
  const auto* high = attributes.Find<Scalar>(Attr::kMax);
  if (low != nullptr && IsLess(x, *low)) return *low;
  return high != nullptr && IsLess(*high, x) ? *high : x;
}

Scalar LeakyRelu(double x, const Node& node) {
  const DType dtype = ComputeType(node.type.dtype);
  const double alpha = ToDouble(Cast(node.attributes.Get<Scalar>(Attr::kAlpha), dtype));
  return x < 0 ? Cast(x * alpha, dtype) : x;
}

Wide Sigmoid(Wide x) { return 1 / (1 + std::exp(-x)); }

Wide Gelu(Wide x, const Attributes& attributes) {
  if (std::isinf(x)) return x > 0 ? x : -Wide{0};
  constexpr Wide kRootOfTwo = std::numbers::sqrt2_v<Wide>;
  if (attributes.Get<std::string>(Attr::kApproximate) == "none") {
    return x * std::erfc(-x / kRootOfTwo) / 2;
  }
  const Wide inner = kRootOfTwo * std::numbers::inv_sqrtpi_v<Wide> * (x + (0.044715L * x * x * x));
  return x * Sigmoid(2 * inner);
}

uint64_t BitsIn(const Scalar& x, DType dtype) {
  const int spare = 64 - (8 * ByteSize(dtype));
  return std::get<uint64_t>(Cast(x, DType::kU64)) << spare >> spare;
}

template <typename F>
Scalar Bitwise(const Scalar& a, const Scalar& b, F f) {
  return f(BitsIn(a, DType::kU64), BitsIn(b, DType::kU64));
}

Scalar Shift(const Scalar& x, const Scalar& by, DType dtype, bool to_left) {
  const uint64_t count = BitsIn(by, DType::kU64);
  const bool is_negative = !to_left && ToDouble(x) < 0;
  if (count >= 8 * ByteSize(dtype)) return int64_t{is_negative ? -1 : 0};
  const uint64_t bits = BitsIn(x, DType::kU64);
  if (to_left) return bits << count;
  return is_negative ? ~(~bits >> count) : bits >> count;
}

Scalar Unrounded(const Node& node, absl::Span<const Scalar> operands) {
  const DType data = node.type.dtype;
  const Scalar& a = operands.front();
  const Scalar& b = operands.back();
  const double real = ToDouble(a);
  const Wide x = real;
  const auto narrow = [](Wide value) { return static_cast<double>(value); };
  switch (node.op.element_op()) {
      // clang-format off
    case kAdd: return Arithmetic(a, b, std::plus());
    case kSub: return Arithmetic(a, b, std::minus());
    case kMul: return Multiply(a, b);
    case kDiv: return Divide(a, b);
    case kFmod: return Remainder(a, b);
    case kNeg: return Negate(a);
    case kPow: return Power(a, b, node.type.dtype);
    case kAbs: return Magnitude(a);
    case kSign: return Sign(a);
    case kMinimum: return IsNan(b) || IsLess(b, a) ? b : a;
    case kMaximum: return IsNan(b) || IsLess(a, b) ? b : a;
    case kClamp: return Clamp(a, node.attributes);
    case kSqrt: return std::sqrt(real);
    case kRsqrt: return narrow(1 / std::sqrt(x));
    case kReciprocal: return 1 / real;
    case kExp:
      if (!IsComplex(node.type.dtype)) return narrow(std::exp(x));
      return Complex(std::exp(std::complex<Wide>(std::get<Complex>(a))));
    case kExpm1: return narrow(std::expm1(x));
    case kLog: return narrow(std::log(x));
    case kLog1p: return narrow(std::log1p(x));
    case kSin: return narrow(std::sin(x));
    case kCos: return narrow(std::cos(x));
    case kTan: return narrow(std::tan(x));
    case kTanh: return narrow(std::tanh(x));
    case kErf: return narrow(std::erf(x));
    case kFloor: return std::floor(real);
    case kCeil: return std::ceil(real);
    case kRound: return std::nearbyint(real);
    case kRelu: return real < 0 ? Scalar(0.0) : a;
    case kLeakyRelu: return LeakyRelu(real, node);
    case kSigmoid: return narrow(Sigmoid(x));
    case kSoftplus: return narrow(std::max<Wide>(x, 0) + std::log1p(std::exp(-std::abs(x))));
    case kGelu: return narrow(Gelu(x, node.attributes));
    case kEq: return Truth(a == b);
    case kNe: return Truth(a != b);
    case kLt: return Truth(IsLess(a, b));
    case kLe: return Truth(IsLess(a, b) || a == b);
    case kGt: return Truth(IsLess(b, a));
    case kGe: return Truth(IsLess(b, a) || a == b);
    case kIsNan: return Truth(std::isnan(real));
    case kIsInf: return Truth(std::isinf(real));
    case kAnd: return Truth(IsTrue(a) && IsTrue(b));
    case kOr: return Truth(IsTrue(a) || IsTrue(b));
    case kXor: return Truth(IsTrue(a) != IsTrue(b));
    case kNot: return Truth(!IsTrue(a));
    case kWhere: return IsTrue(a) ? operands[1] : b;
    case kComplex: return Complex(real, ToDouble(b));
    case kReal: return real;
    case kImag: return std::get<Complex>(a).imag();
    case kConj: return std::conj(std::get<Complex>(a));
    case kAsin: return narrow(std::asin(x));
    case kAcos: return narrow(std::acos(x));
    case kAtan: return narrow(std::atan(x));
    case kAtan2: return narrow(std::atan2(x, Wide{ToDouble(b)}));
    case kSinh: return narrow(std::sinh(x));
    case kCosh: return narrow(std::cosh(x));
    case kAsinh: return narrow(std::asinh(x));
    case kAcosh: return narrow(std::acosh(x));
    case kAtanh: return narrow(std::atanh(x));
    case kHypot: return narrow(std::hypot(x, Wide{ToDouble(b)}));
    case kLog2: return narrow(std::log2(x));
    case kLog10: return narrow(std::log10(x));
    case kBitAnd: return Bitwise(a, b, std::bit_and());
    case kBitOr: return Bitwise(a, b, std::bit_or());
    case kBitXor: return Bitwise(a, b, std::bit_xor());
    case kBitNot: return data == DType::kBool ? Truth(!IsTrue(a)) : ~BitsIn(a, data);
    case kShiftLeft: return Shift(a, b, data, /*to_left=*/true);
    case kShiftRight: return Shift(a, b, data, /*to_left=*/false);
    case kPopcount: return int64_t{std::popcount(BitsIn(a, data))};
    case kCast: break;
      // clang-format on
  }
  return a;
}

}  // namespace

Scalar EvaluateElement(const Node& node, absl::Span<const Scalar> operands) {
  return Cast(Unrounded(node, operands), node.type.dtype);
}

bool IsLess(const Scalar& a, const Scalar& b) {
  if (const auto* integer = std::get_if<int64_t>(&a)) return *integer < std::get<int64_t>(b);
  if (const auto* integer = std::get_if<uint64_t>(&a)) return *integer < std::get<uint64_t>(b);
  return ToDouble(a) < ToDouble(b);
}

bool IsNan(const Scalar& value) { return std::isnan(ToDouble(value)); }

}  // namespace smelt
