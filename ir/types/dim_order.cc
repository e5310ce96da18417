// Proofs that one Dim is at least another, and the minima and maxima that they simplify.

#include <algorithm>

#include "ir/types/dim.h"
#include "ir/types/dim_algebra.h"

namespace smelt {
namespace {

using Atom = DimAlgebra::Atom;
using Term = DimAlgebra::Term;

// A proof splits into cases, so it may visit only this many expressions before it gives up.
constexpr int kProofSteps = 64;

class Prover {
 public:
  bool NonNegative(const Dim& dim) {
    if (dim.is_constant()) return dim.constant() >= 0;
    if (!dim.valid() || --steps_left_ < 0) return false;
    const absl::Span<const Term> terms = DimAlgebra::Terms(dim);
    if (DimAlgebra::ConstantTerm(dim) >= 0 &&
        std::ranges::all_of(terms, [&](const Term& term) { return NonNegativeTerm(term); })) {
      return true;
    }
    // The outermost operation goes first: what it brings to light may cancel the others.
    const Term* outermost = nullptr;
    int depth = 0;
    for (const Term& term : terms) {
      if (term.atom() != nullptr && term.atom()->depth > depth) {
        outermost = &term;
        depth = term.atom()->depth;
      }
    }
    return outermost != nullptr && NonNegativeSum(dim - DimAlgebra::Sum({*outermost}),
                                                  outermost->coefficient, *outermost->atom());
  }

 private:
  bool NonNegativeTerm(const Term& term) {
    bool is_positive = term.coefficient > 0;
    // One such factor alone is left to NonNegativeSum.
    const bool may_change_sign = term.factors.size() > 1;
    if (!is_positive && !may_change_sign) return false;
    for (const auto& atom : term.factors) {
      if (NonNegativeAtom(*atom)) continue;
      // Rounding up is often written -((-n)/4).
      if (!may_change_sign || atom->kind != Atom::Kind::kDivide || !NonNegative(atom->right) ||
          !NonNegative(0 - atom->left))
        return false;
      is_positive = !is_positive;
    }
    return is_positive;
  }

  bool NonNegativeAtom(const Atom& atom) {
    if (atom.is_real_function()) return false;
    if (atom.kind == Atom::Kind::kMax) return NonNegative(atom.right) || NonNegative(atom.left);
    return atom.kind == Atom::Kind::kSymbol || (NonNegative(atom.right) && NonNegative(atom.left));
  }

  // Proves rest + scale*atom >= 0 by putting bounds in the atom's place.
  bool NonNegativeSum(const Dim& rest, int64_t scale, const Atom& atom) {
    if (atom.is_real_function()) return false;
    if (atom.kind == Atom::Kind::kDivide) {
      if (!atom.right.is_constant()) return false;
      // x - slack <= d*(x/d) <= x, and a multiple of d that is at least -slack is at least 0.
      const Dim slack = atom.right - 1;
      const Dim bound = scale > 0 ? atom.left - slack : atom.left;
      return NonNegative(rest * atom.right + bound * scale + slack);
    }
    const bool either_will_do = (atom.kind == Atom::Kind::kMax) == (scale > 0);
    if (NonNegative(rest + atom.right * scale) == either_will_do) return either_will_do;
    return NonNegative(rest + atom.left * scale);
  }

  int steps_left_ = kProofSteps;
};

// Whether the minimum or maximum of `a` and `b` is always `a`.
bool Wins(Atom::Kind kind, const Dim& a, const Dim& b) {
  if (a.is_constant() && b.is_constant()) {
    return kind == Atom::Kind::kMax ? a.constant() >= b.constant() : a.constant() <= b.constant();
  }
  return (kind == Atom::Kind::kMax ? a - b : b - a).IsNonNegative();
}

// max(max(x, y) + z, rival) = max(x + z, rival) if rival >= y + z. Gives that x + z, so that a
// chain of slices does not nest ever deeper.
std::optional<Dim> DropBeatenOperand(Atom::Kind kind, const Dim& dim, const Dim& rival) {
  for (const Term& term : DimAlgebra::Terms(dim)) {
    const Atom* atom = term.atom();
    if (atom == nullptr || atom->kind != kind || term.coefficient != 1) continue;
    const Dim rest = dim - DimAlgebra::Sum({term});
    if (Wins(kind, rival, rest + atom->right)) return rest + atom->left;
    if (Wins(kind, rival, rest + atom->left)) return rest + atom->right;
  }
  return std::nullopt;
}

Dim Extreme(Atom::Kind kind, const Dim& a, const Dim& b) {
  if (!a.valid() || !b.valid()) return a.valid() ? b : a;
  if (Wins(kind, a, b)) return a;
  if (Wins(kind, b, a)) return b;
  if (const auto simpler = DropBeatenOperand(kind, a, b)) return Extreme(kind, *simpler, b);
  if (const auto simpler = DropBeatenOperand(kind, b, a)) return Extreme(kind, a, *simpler);
  const bool in_order = b.is_constant() || (!a.is_constant() && a.ToString() < b.ToString());
  return in_order ? DimAlgebra::Opaque(kind, a, b) : DimAlgebra::Opaque(kind, b, a);
}

}  // namespace

bool Dim::IsNonNegative() const { return Prover().NonNegative(*this); }

Dim Min(const Dim& a, const Dim& b) { return Extreme(Atom::Kind::kMin, a, b); }
Dim Max(const Dim& a, const Dim& b) { return Extreme(Atom::Kind::kMax, a, b); }

}  // namespace smelt
