#include "compiler/maths/polynomial.h"

namespace smelt::maths {
namespace {

using loops::Value;

// From this many terms on, the CPU cannot look far enough ahead to overlap the chains of Horner's
// rule. Set by erf and gelu on Zen 3.
constexpr size_t kLongPolynomial = 7;

Value Horner(Value x, absl::Span<const double> coefficients) {
  if (coefficients.size() == 1) return loops::Operand(coefficients[0]).Beside(x);
  return MulAdd(Horner(x, coefficients.subspan(1)), x, coefficients[0]);
}

// Horner's rule in x^2, on pairs of terms: one more multiplication, and a chain half as long.
Value InPairs(Value x, absl::Span<const double> coefficients) {
  if (coefficients.size() <= 2) return Horner(x, coefficients);
  return MulAdd(InPairs(x, coefficients.subspan(2)), x * x, Horner(x, coefficients.first(2)));
}

}  // namespace

Value Polynomial(Value x, absl::Span<const double> coefficients) {
  if (coefficients.size() < kLongPolynomial) return Horner(x, coefficients);
  // The constant term goes in last, so that only one rounding is of its size.
  return MulAdd(InPairs(x, coefficients.subspan(1)), x, coefficients[0]);
}

Value Polynomial(Value x, const Coefficients& coefficients) {
  return Polynomial(x, coefficients.For(x));
}

}  // namespace smelt::maths
