#include "compiler/maths/polynomial.h"

namespace smelt::maths {

using loops::Value;

Value Polynomial(Value x, absl::Span<const double> coefficients) {
  Value sum = loops::Operand(coefficients.back()).Beside(x);
  for (int i = static_cast<int>(coefficients.size()) - 2; i >= 0; --i) {
    sum = MulAdd(sum, x, coefficients[i]);
  }
  return sum;
}

Value Polynomial(Value x, const Coefficients& coefficients) {
  return Polynomial(x, coefficients.For(x));
}

}  // namespace smelt::maths
