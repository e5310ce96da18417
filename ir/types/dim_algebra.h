// The inside of a Dim, for the files that implement it.

#ifndef SMELT_IR_TYPES_DIM_ALGEBRA_H_
#define SMELT_IR_TYPES_DIM_ALGEBRA_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "ir/types/dim.h"

namespace smelt {

struct DimAlgebra {
  // An expression beyond these limits is invalid. They bound every recursion over a Dim.
  static constexpr int kMaxDepth = 64;
  static constexpr int kMaxText = 1 << 14;
  static constexpr int kMaxProductTerms = 1 << 12;

  enum class Fault : uint8_t { kOverflow, kDivisionByZero, kTooLong };

  // A variable of the polynomial. Its text identifies it.
  struct Atom {
    // Those from kFloat on are the functions of real_dim.h.
    enum class Kind : uint8_t {
      kSymbol,
      kDivide,
      kMin,
      kMax,
      kFloat,
      kFloor,
      kNarrow,
      kRealAdd,
      kRealMultiply,
      kRealDivide,
      kRealPower
    };

    bool is_real_function() const { return kind >= Kind::kFloat; }

    Kind kind;
    std::string text;
    Dim left;
    Dim right;
    int depth = 0;
  };

  // Sorted by text. A power repeats its atom.
  using Factors = std::vector<std::shared_ptr<const Atom>>;

  struct Term {
    int64_t coefficient;
    Factors factors;

    // The only factor, or null.
    const Atom* atom() const { return factors.size() == 1 ? factors[0].get() : nullptr; }
  };

  static bool AtomBefore(const Factors::value_type& a, const Factors::value_type& b) {
    return a->text < b->text;
  }

  // The terms that have factors: by falling degree, then by their factors.
  static absl::Span<const Term> Terms(const Dim& dim);
  static int64_t ConstantTerm(const Dim& dim) { return dim.constant_; }
  // Both together. A constant term of zero is left out.
  static std::vector<Term> AllTerms(const Dim& dim);

  // Takes terms in any order, with or without factors.
  static Dim Sum(std::vector<Term> terms);
  // The operation as it stands, not simplified.
  static Dim Opaque(Atom::Kind kind, const Dim& left, const Dim& right);
  static Dim Invalid(Fault fault);

  // A function of real numbers, folded if its operands are numbers. Nothing if the value is not
  // finite, or no i64.
  static Dim RealFunction(Atom::Kind kind, const Dim& left, const Dim& right = 0);
  static std::optional<int64_t> EvaluateReal(Atom::Kind kind, int64_t left, int64_t right);

  static std::string TermsText(absl::Span<const Term> terms);
  static std::string OperationText(Atom::Kind kind, const Dim& left, const Dim& right);
};

struct Dim::Polynomial {
  // Empty only for an invalid Dim, whose text is then its fault.
  std::vector<DimAlgebra::Term> terms;
  std::string text;
};

}  // namespace smelt

#endif  // SMELT_IR_TYPES_DIM_ALGEBRA_H_
