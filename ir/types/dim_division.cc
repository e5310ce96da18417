// Flooring division of Dims. What divides exactly leaves no trace of the division.

#include <algorithm>
#include <iterator>
#include <limits>
#include <numeric>

#include "ir/types/checked_math.h"
#include "ir/types/dim.h"
#include "ir/types/dim_algebra.h"

namespace smelt {
namespace {

using Atom = DimAlgebra::Atom;
using Term = DimAlgebra::Term;

// The greatest common divisor of the coefficients and a non-zero `start`, or 1 if it does not fit.
int64_t CommonDivisor(absl::Span<const Term> terms, int64_t start) {
  uint64_t divisor = Magnitude(start);
  for (const Term& term : terms) divisor = std::gcd(divisor, Magnitude(term.coefficient));
  return divisor > std::numeric_limits<int64_t>::max() ? 1 : static_cast<int64_t>(divisor);
}

// Every coefficient is divided by the positive `divisor` and truncated.
Dim DivideCoefficients(absl::Span<const Term> terms, int64_t divisor) {
  std::vector<Term> quotients(terms.begin(), terms.end());
  for (Term& term : quotients) term.coefficient /= divisor;
  return DimAlgebra::Sum(std::move(quotients));
}

// (x/a + y)/b = (x + a*y)/(a*b) for positive a and b.
std::optional<Dim> MergeDivisions(const Dim& dividend, int64_t divisor) {
  for (const Term& term : DimAlgebra::Terms(dividend)) {
    const Atom* inner = term.atom();
    if (term.coefficient != 1 || inner == nullptr || inner->kind != Atom::Kind::kDivide) continue;
    if (const CheckedInt product = CheckedMultiply(inner->right.constant(), divisor)) {
      const Dim merged = inner->left + inner->right * (dividend - DimAlgebra::Sum({term}));
      if (merged.valid()) return merged / *product;
    }
  }
  return std::nullopt;
}

Dim DivideByPositive(const Dim& dividend, int64_t divisor) {
  Dim whole = DivideCoefficients(DimAlgebra::Terms(dividend), divisor) +
              Dim(DimAlgebra::ConstantTerm(dividend)) / divisor;
  const Dim rest = dividend - whole * divisor;
  if (!rest.valid()) return DimAlgebra::Opaque(Atom::Kind::kDivide, dividend, divisor);
  if (rest.is_constant()) return whole;

  // The constant term is now at least 0, so truncating it floors it.
  const int64_t common = CommonDivisor(DimAlgebra::Terms(rest), divisor);
  const Dim reduced = DivideCoefficients(DimAlgebra::AllTerms(rest), common);
  if (const std::optional<Dim> merged = MergeDivisions(reduced, divisor / common)) {
    return whole + *merged;
  }
  return whole + DimAlgebra::Opaque(Atom::Kind::kDivide, reduced, divisor / common);
}

std::optional<Term> DivideTerm(const Term& a, const Term& b) {
  const CheckedInt coefficient = CheckedDivide(a.coefficient, b.coefficient);
  if (!coefficient || a.coefficient % b.coefficient != 0 ||
      !std::ranges::includes(a.factors, b.factors, DimAlgebra::AtomBefore)) {
    return std::nullopt;
  }
  Term quotient = {*coefficient, {}};
  std::ranges::set_difference(a.factors, b.factors, std::back_inserter(quotient.factors),
                              DimAlgebra::AtomBefore);
  return quotient;
}

// Long division by a symbolic divisor. Nothing if it leaves a remainder.
std::optional<Dim> DivideExactly(Dim dividend, const Dim& divisor) {
  // A longer one stays a division, which is just as right.
  constexpr int kMostSteps = 32;
  Dim quotient;
  for (int steps = 0; dividend != 0; ++steps) {
    if (steps == kMostSteps || dividend.is_constant() || !dividend.valid() || !quotient.valid())
      return std::nullopt;
    const std::optional<Term> term =
        DivideTerm(DimAlgebra::Terms(dividend)[0], DimAlgebra::Terms(divisor)[0]);
    if (!term) return std::nullopt;
    const Dim step = DimAlgebra::Sum({*term});
    quotient += step;
    dividend = dividend - step * divisor;
  }
  return quotient;
}

}  // namespace

Dim operator/(const Dim& a, const Dim& b) {
  if (!a.valid() || !b.valid()) return a.valid() ? b : a;
  if (b == 0) return DimAlgebra::Invalid(DimAlgebra::Fault::kDivisionByZero);
  if (b.is_constant()) {
    if (a.is_constant()) {
      const CheckedInt quotient = CheckedDivide(a.constant_, b.constant_);
      return quotient ? Dim(*quotient) : DimAlgebra::Invalid(DimAlgebra::Fault::kOverflow);
    }
    return b.constant_ > 0 ? DivideByPositive(a, b.constant_) : (a * -1) / (b * -1);
  }
  // Taking the constant factor out first lets (n*m)/(2*m) become n/2.
  const std::vector<Term> terms = DimAlgebra::AllTerms(b);
  const int64_t factor = CommonDivisor(terms, terms[0].coefficient);
  if (const std::optional<Dim> quotient = DivideExactly(a, DivideCoefficients(terms, factor))) {
    return *quotient / factor;
  }
  return DimAlgebra::Opaque(Atom::Kind::kDivide, a, b);
}

}  // namespace smelt
