// Each slice of a symbolic axis clamps its size, and a concat of slices repeats it, so a chain of
// them would nest ever deeper. But it mostly stays a piecewise linear function of the first size,
// its *base*, and such a function has a short form.

#include <algorithm>
#include <numeric>
#include <optional>

#include "ir/types/checked_math.h"
#include "ir/types/dim.h"
#include "ir/types/dim_algebra.h"
#include "ir/types/piecewise.h"

namespace smelt {
namespace {

using Atom = DimAlgebra::Atom;
using Term = DimAlgebra::Term;

constexpr int64_t kMostSamples = 256;

bool IsExtreme(const Atom& atom) {
  return atom.kind == Atom::Kind::kMin || atom.kind == Atom::Kind::kMax;
}

// factor * ((start + slope * u) / divisor)
struct Stairs {
  int64_t start;
  int64_t slope;
  int64_t divisor;
  int64_t factor = 1;

  int64_t operator()(int64_t u) const {
    return factor * *CheckedDivide(start + (slope * u), divisor);
  }
};

// A sum of functions of the base.
struct OfBase {
  Piecewise lines;
  std::vector<Stairs> stairs;

  // As in n/2 + (n + 1)/2, the stairs may add up to a line.
  void Straighten() {
    int64_t period = 1;
    for (const Stairs& one : stairs) period = std::min(std::lcm(period, one.divisor), kMostSamples);
    if (period == kMostSamples) return;
    const auto height = [&](int64_t u) {
      int64_t sum = 0;
      for (const Stairs& one : stairs) sum += one(u);
      return sum;
    };
    const Piecewise line = Piecewise::Line(height(0), height(1) - height(0));
    for (int64_t u = 2; u <= period; ++u) {
      if (height(u) != line(u)) return;
    }
    lines.Add(line, 1);
    stairs.clear();
  }
};

// Each gives nothing for what is no such function of the base.
class BaseReader {
 public:
  // It is never negative, and has no constant term.
  explicit BaseReader(const Dim& base) : base_(base) {}

  std::optional<OfBase> Read(const Dim& dim) const {
    OfBase sum = {{DimAlgebra::ConstantTerm(dim)}};
    std::vector<Term> others;
    for (const Term& term : DimAlgebra::Terms(dim)) {
      if (!sum.lines.IsInBounds() || Magnitude(term.coefficient) > Piecewise::kSteepest ||
          sum.stairs.size() > Piecewise::kMostKnots)
        return std::nullopt;
      const std::optional<OfBase> part = term.atom() != nullptr ? Read(*term.atom()) : std::nullopt;
      if (!part) {
        others.push_back(term);
        continue;
      }
      sum.lines.Add(part->lines, term.coefficient);
      for (const Stairs& one : part->stairs) sum.stairs.emplace_back(one).factor = term.coefficient;
    }
    if (!others.empty()) {
      const int64_t slope = others.front().coefficient / DimAlgebra::Terms(base_)[0].coefficient;
      if (DimAlgebra::Sum(std::move(others)) != base_ * slope) return std::nullopt;
      sum.lines.Add(Piecewise::Line(0, slope), 1);
    }
    if (!sum.lines.IsInBounds()) return std::nullopt;
    sum.Straighten();
    return sum.lines.IsInBounds() ? std::optional(sum) : std::nullopt;
  }

 private:
  std::optional<OfBase> Read(const Atom& atom) const {
    if (atom.kind == Atom::Kind::kSymbol || atom.is_real_function()) return std::nullopt;
    const std::optional<OfBase> left = Read(atom.left);
    if (!left || !left->stairs.empty()) return std::nullopt;
    if (!IsExtreme(atom)) return Quotient(left->lines, atom.right.constant().value_or(0));
    std::optional<OfBase> extreme = Read(atom.right);
    if (!extreme || !extreme->stairs.empty()) return std::nullopt;
    const int sign = atom.kind == Atom::Kind::kMax ? 1 : -1;
    Piecewise lead;
    lead.Add(left->lines, sign);
    lead.Add(extreme->lines, -sign);
    const std::optional<Piecewise> gain = lead.PositivePart();
    if (!gain) return std::nullopt;
    extreme->lines.Add(*gain, sign);
    return extreme->lines.IsInBounds() ? extreme : std::nullopt;
  }

  // The stairs of the last piece, and what the pieces before it differ by.
  static std::optional<OfBase> Quotient(const Piecewise& dividend, int64_t divisor) {
    const int64_t last = dividend.last_knot();
    if (divisor <= 0 || divisor > Piecewise::kFarthest || last > kMostSamples) return std::nullopt;
    const int64_t slope = dividend(last + 1) - dividend(last);
    const Stairs stairs = {dividend(last) - (slope * last), slope, divisor};
    const Piecewise rest = Piecewise::Sampled(
        last, [&](int64_t u) { return *CheckedDivide(dividend(u), divisor) - stairs(u); });
    return rest.IsInBounds() ? std::optional(OfBase{rest, {stairs}}) : std::nullopt;
  }

  const Dim& base_;
};

// The sizes that `dim` might be a function of: those along its deepest path, the innermost first.
std::vector<Dim> Bases(const Dim& dim) {
  const Atom* deepest = nullptr;
  for (const Term& term : DimAlgebra::Terms(dim)) {
    if (term.atom() != nullptr && term.atom()->depth > (deepest != nullptr ? deepest->depth : 0))
      deepest = term.atom();
  }
  if (deepest == nullptr || deepest->is_real_function()) return {};
  const Dim inner = deepest->left - deepest->right;
  std::vector<Term> terms(DimAlgebra::Terms(inner).begin(), DimAlgebra::Terms(inner).end());
  int64_t common = 0;
  for (const Term& term : terms) {
    if (Magnitude(term.coefficient) > Piecewise::kSteepest) return {};
    common = std::gcd(common, term.coefficient);
  }
  for (Term& term : terms) term.coefficient /= common;
  std::vector<Dim> bases = Bases(inner);
  const Dim plain = DimAlgebra::Sum(std::move(terms));
  for (const Dim& base : {plain, 0 - plain}) {
    if (!base.is_constant() && base.IsNonNegative()) bases.push_back(base);
  }
  return bases;
}

// Writes each outermost minimum and maximum with max(a - b, 0), so that those of one pair cancel:
// min(n, k) + max(n - k, 0) is n. It needs no base.
Dim ByDifferences(const Dim& dim) {
  Dim sum = DimAlgebra::ConstantTerm(dim);
  for (const Term& term : DimAlgebra::Terms(dim)) {
    const Atom* atom = term.atom();
    Dim lead = atom != nullptr && IsExtreme(*atom) ? atom->left - atom->right : 0;
    if (DimAlgebra::Terms(lead).empty()) {
      sum += DimAlgebra::Sum({term});
      continue;
    }
    const bool swaps = DimAlgebra::Terms(lead)[0].coefficient < 0;
    const auto& [a, b] =
        swaps ? std::tie(atom->right, atom->left) : std::tie(atom->left, atom->right);
    lead = Max(a - b, 0);
    sum += term.coefficient * (atom->kind == Atom::Kind::kMax ? b + lead : a - lead);
  }
  return sum;
}

}  // namespace

bool IsClamped(const Dim& dim) {
  return std::ranges::any_of(DimAlgebra::Terms(dim), [](const Term& term) {
    return std::ranges::any_of(term.factors, [](const auto& atom) {
      return IsExtreme(*atom) || IsClamped(atom->left) || IsClamped(atom->right);
    });
  });
}

Dim Flattened(const Dim& dim, int64_t divisor) {
  if (!IsClamped(dim)) return dim / divisor;
  std::vector<Dim> forms = {dim / divisor, ByDifferences(dim) / divisor};
  // An ordinary division would merge with those in the base, and so hide it.
  const Dim quotient = divisor == 1 ? dim : DimAlgebra::Opaque(Atom::Kind::kDivide, dim, divisor);
  if (!quotient.valid()) return forms.front();
  for (const Dim& base : Bases(dim)) {
    const std::optional<OfBase> function = BaseReader(base).Read(quotient);
    if (!function) continue;
    Dim by_maxima = function->lines.start;
    for (const auto& [start, slope, divisor, factor] : function->stairs)
      by_maxima += factor * ((start + (slope * base)) / divisor);
    Dim by_minima = by_maxima;
    for (const auto& [knot, bend] : function->lines.bends) {
      by_maxima += bend * Max(base - knot, 0);
      by_minima += bend * (base - Min(base, knot));
    }
    forms.insert(forms.end(), {by_maxima, by_minima});
    break;
  }
  return std::ranges::min(
      forms, {}, [](const Dim& form) { return std::pair(!form.valid(), form.ToString().size()); });
}

}  // namespace smelt
