#include "ir/types/dim.h"

#include <algorithm>
#include <iterator>

#include "absl/strings/str_cat.h"
#include "ir/types/checked_math.h"
#include "ir/types/dim_algebra.h"

namespace smelt {
namespace {

using Atom = DimAlgebra::Atom;
using Fault = DimAlgebra::Fault;
using Term = DimAlgebra::Term;

// Multiplying both terms by one factor keeps this order, which long division relies on.
bool TermBefore(const Term& a, const Term& b) {
  if (a.factors.size() != b.factors.size()) return a.factors.size() > b.factors.size();
  return std::ranges::lexicographical_compare(a.factors, b.factors, DimAlgebra::AtomBefore);
}

Dim FromAtom(Atom atom) {
  return DimAlgebra::Sum({{1, {std::make_shared<const Atom>(std::move(atom))}}});
}

Dim FromChecked(CheckedInt value) {
  return value ? Dim(*value) : DimAlgebra::Invalid(Fault::kOverflow);
}

std::string FaultText(Fault fault) {
  switch (fault) {
    case Fault::kOverflow:
      return "overflows 64 bits";
    case Fault::kDivisionByZero:
      return "divides by zero";
    case Fault::kTooLong:
      break;
  }
  return absl::StrCat("is too long an expression: the limits are ", DimAlgebra::kMaxText,
                      " characters and ", DimAlgebra::kMaxDepth, " operations within each other");
}

int Depth(const Dim& dim) {
  int depth = 0;
  for (const Term& term : DimAlgebra::Terms(dim)) {
    for (const auto& atom : term.factors) depth = std::max(depth, atom->depth);
  }
  return depth;
}

void CollectSymbols(const Dim& dim, std::vector<std::string>& names) {
  for (const Term& term : DimAlgebra::Terms(dim)) {
    for (const auto& atom : term.factors) {
      if (atom->kind == Atom::Kind::kSymbol) names.push_back(atom->text);
      CollectSymbols(atom->left, names);
      CollectSymbols(atom->right, names);
    }
  }
}

CheckedInt EvaluateAtom(const Atom& atom, Dim::Lookup lookup) {
  const CheckedInt left = atom.left.Evaluate(lookup);
  const CheckedInt right = atom.right.Evaluate(lookup);
  if (!left || !right) return std::nullopt;
  if (atom.kind == Atom::Kind::kSymbol) return lookup(atom.text);
  if (atom.kind == Atom::Kind::kDivide) return CheckedDivide(left, right);
  if (atom.is_real_function()) return DimAlgebra::EvaluateReal(atom.kind, *left, *right);
  return atom.kind == Atom::Kind::kMin ? std::min(left, right) : std::max(left, right);
}

Dim ReplaceInAtom(const Atom& atom, Dim::Replacement replacement) {
  const Dim left = atom.left.Replace(replacement);
  const Dim right = atom.right.Replace(replacement);
  if (atom.kind == Atom::Kind::kSymbol) return replacement(atom.text);
  if (atom.kind == Atom::Kind::kDivide) return left / right;
  if (atom.is_real_function()) return DimAlgebra::RealFunction(atom.kind, left, right);
  return atom.kind == Atom::Kind::kMin ? Min(left, right) : Max(left, right);
}

}  // namespace

absl::Span<const Term> DimAlgebra::Terms(const Dim& dim) {
  if (dim.is_constant()) return {};
  return dim.polynomial_->terms;
}

std::vector<Term> DimAlgebra::AllTerms(const Dim& dim) {
  std::vector<Term> terms(Terms(dim).begin(), Terms(dim).end());
  if (dim.constant_ != 0) terms.push_back({dim.constant_, {}});
  return terms;
}

Dim DimAlgebra::Sum(std::vector<Term> terms) {
  std::ranges::sort(terms, TermBefore);
  std::vector<Term> merged;
  for (Term& term : terms) {
    if (merged.empty() || TermBefore(merged.back(), term)) {
      merged.push_back(std::move(term));
      continue;
    }
    const CheckedInt sum = CheckedAdd(merged.back().coefficient, term.coefficient);
    if (!sum) return Invalid(Fault::kOverflow);
    merged.back().coefficient = *sum;
  }
  std::erase_if(merged, [](const Term& term) { return term.coefficient == 0; });

  Dim dim;
  if (!merged.empty() && merged.back().factors.empty()) {
    dim.constant_ = merged.back().coefficient;
    merged.pop_back();
  }
  if (merged.empty()) return dim;
  std::string text = TermsText(merged);
  if (text.size() > kMaxText) return Invalid(Fault::kTooLong);
  dim.polynomial_ =
      std::make_shared<const Dim::Polynomial>(Dim::Polynomial{std::move(merged), std::move(text)});
  return dim;
}

Dim DimAlgebra::Opaque(Atom::Kind kind, const Dim& left, const Dim& right) {
  const int depth = std::max(Depth(left), Depth(right)) + 1;
  if (!left.valid() || !right.valid()) return left.valid() ? right : left;
  if (depth > kMaxDepth) return Invalid(Fault::kTooLong);
  return FromAtom({kind, OperationText(kind, left, right), left, right, depth});
}

Dim DimAlgebra::Invalid(Fault fault) {
  Dim dim;
  dim.polynomial_ = std::make_shared<const Dim::Polynomial>(Dim::Polynomial{{}, FaultText(fault)});
  return dim;
}

Dim Dim::Symbol(absl::string_view name) {
  return FromAtom({Atom::Kind::kSymbol, std::string(name)});
}

bool Dim::valid() const { return is_constant() || !polynomial_->terms.empty(); }

std::optional<absl::string_view> Dim::symbol() const {
  const absl::Span<const Term> terms = DimAlgebra::Terms(*this);
  if (constant_ != 0 || terms.size() != 1 || terms[0].coefficient != 1) return std::nullopt;
  const Atom* atom = terms[0].atom();
  if (atom == nullptr || atom->kind != Atom::Kind::kSymbol) return std::nullopt;
  return atom->text;
}

std::vector<std::string> Dim::Symbols() const {
  std::vector<std::string> names;
  CollectSymbols(*this, names);
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

std::optional<int64_t> Dim::Evaluate(Lookup lookup) const {
  if (!valid()) return std::nullopt;
  CheckedInt sum = constant_;
  for (const Term& term : DimAlgebra::Terms(*this)) {
    CheckedInt product = term.coefficient;
    for (const auto& atom : term.factors) {
      const CheckedInt factor = EvaluateAtom(*atom, lookup);
      if (!factor) return std::nullopt;
      // An empty tensor has no elements, however large its other sizes are.
      product = factor == 0 ? 0 : CheckedMultiply(product, factor);
    }
    sum = CheckedAdd(sum, product);
  }
  return sum;
}

Dim Dim::Substitute(Lookup lookup) const {
  return Replace([&](absl::string_view name) {
    const CheckedInt value = lookup(name);
    return value ? Dim(*value) : Symbol(name);
  });
}

Dim Dim::Replace(Replacement replacement) const {
  if (!valid()) return *this;
  Dim sum = constant_;
  for (const Term& term : DimAlgebra::Terms(*this)) {
    Dim product = term.coefficient;
    for (const auto& atom : term.factors) product *= ReplaceInAtom(*atom, replacement);
    sum += product;
  }
  return sum;
}

absl::string_view Dim::polynomial_text() const {
  return is_constant() ? absl::string_view() : polynomial_->text;
}

Dim operator+(const Dim& a, const Dim& b) {
  const CheckedInt constant = CheckedAdd(a.constant_, b.constant_);
  if (!a.valid() || !b.valid()) return a.valid() ? b : a;
  if (!constant) return DimAlgebra::Invalid(Fault::kOverflow);
  if (a.is_constant() || b.is_constant()) {
    Dim sum = a.is_constant() ? b : a;
    sum.constant_ = *constant;
    return sum;
  }
  std::vector<Term> terms = DimAlgebra::AllTerms(a);
  std::ranges::move(DimAlgebra::AllTerms(b), std::back_inserter(terms));
  return DimAlgebra::Sum(std::move(terms));
}

Dim operator-(const Dim& a, const Dim& b) { return a + b * -1; }

Dim operator*(const Dim& a, const Dim& b) {
  if (a.is_constant() && b.is_constant()) {
    return FromChecked(CheckedMultiply(a.constant_, b.constant_));
  }
  if (a == 1) return b;
  if (b == 1) return a;
  const std::vector<Term> left = DimAlgebra::AllTerms(a);
  const std::vector<Term> right = DimAlgebra::AllTerms(b);
  if (!a.valid() || !b.valid()) return a.valid() ? b : a;
  if (left.size() * right.size() > DimAlgebra::kMaxProductTerms)
    return DimAlgebra::Invalid(Fault::kTooLong);
  std::vector<Term> terms;
  for (const Term& x : left) {
    for (const Term& y : right) {
      const CheckedInt coefficient = CheckedMultiply(x.coefficient, y.coefficient);
      if (!coefficient) return DimAlgebra::Invalid(Fault::kOverflow);
      terms.push_back({*coefficient, {}});
      std::ranges::merge(x.factors, y.factors, std::back_inserter(terms.back().factors),
                         DimAlgebra::AtomBefore);
    }
  }
  return DimAlgebra::Sum(std::move(terms));
}

}  // namespace smelt
