#ifndef SMELT_IR_TYPES_DIM_H_
#define SMELT_IR_TYPES_DIM_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace smelt {

// An integer expression over symbols, in a canonical form: a polynomial whose variables are symbols
// and the divisions, minima and maxima that did not simplify. Equal forms are equal for all values
// of the symbols; the converse does not always hold.
//
// Arithmetic never fails. An overflow, a division by zero or an expression of absurd length gives
// an invalid Dim, which spreads like NaN and which `valid()` detects.
class Dim {
 public:
  Dim() = default;
  Dim(int64_t value) : constant_(value) {}  // NOLINT(google-explicit-constructor)

  // Min, Max and IsNonNegative take a symbol to be a size, so at least 0. Equality goes by
  // the printed form, so a name must hold no operator, bracket or space.
  static Dim Symbol(absl::string_view name);

  // Reads "4*n + 1", "min(n, 8) / 2" and the like.
  static absl::StatusOr<Dim> Parse(absl::string_view text);

  bool valid() const;
  // Why it is invalid, as the end of a sentence: "overflows 64 bits".
  absl::string_view fault() const { return valid() ? "" : polynomial_text(); }
  bool is_constant() const { return polynomial_ == nullptr; }
  // The value, if no symbol is involved.
  std::optional<int64_t> constant() const {
    return is_constant() ? std::optional(constant_) : std::nullopt;
  }
  // The symbol's name, if the expression is one symbol and nothing else.
  std::optional<absl::string_view> symbol() const;
  // Every symbol in the expression, once each.
  std::vector<std::string> Symbols() const;

  // Whether the expression can be shown never to be negative.
  bool IsNonNegative() const;

  // Nothing if a symbol has no value, or on overflow or division by zero. Allocates nothing.
  using Lookup = absl::FunctionRef<std::optional<int64_t>(absl::string_view)>;
  std::optional<int64_t> Evaluate(Lookup lookup) const;

  // Replaces the symbols for which `lookup` has a value.
  Dim Substitute(Lookup lookup) const;
  // Replaces every symbol by an expression.
  using Replacement = absl::FunctionRef<Dim(absl::string_view)>;
  Dim Replace(Replacement replacement) const;

  // Parse reads it back to an equal Dim, if the symbols are identifiers.
  std::string ToString() const;

  friend Dim operator+(const Dim& a, const Dim& b);
  friend Dim operator-(const Dim& a, const Dim& b);
  friend Dim operator*(const Dim& a, const Dim& b);
  // Rounds towards minus infinity.
  friend Dim operator/(const Dim& a, const Dim& b);
  friend Dim Min(const Dim& a, const Dim& b);
  friend Dim Max(const Dim& a, const Dim& b);
  Dim& operator+=(const Dim& other) { return *this = *this + other; }
  Dim& operator*=(const Dim& other) { return *this = *this * other; }

  friend bool operator==(const Dim& a, const Dim& b) {
    return a.constant_ == b.constant_ && a.polynomial_text() == b.polynomial_text();
  }
  template <typename H>
  friend H AbslHashValue(H state, const Dim& dim) {
    return H::combine(std::move(state), dim.constant_, dim.polynomial_text());
  }

 private:
  struct Polynomial;
  friend struct DimAlgebra;

  // Identifies the symbolic part; empty for a constant.
  absl::string_view polynomial_text() const;

  int64_t constant_ = 0;
  std::shared_ptr<const Polynomial> polynomial_;
};

Dim Min(const Dim& a, const Dim& b);
Dim Max(const Dim& a, const Dim& b);
// Whether it has a minimum or a maximum in it.
bool IsClamped(const Dim& dim);
// dim / divisor, in a form that is no longer. Where nested minima and maxima all follow one size,
// they become a sum of plain ones:
//
//   min(2*min(n, 1) + max(n - 2, 0), 1)   =>   min(n, 1)
Dim Flattened(const Dim& dim, int64_t divisor = 1);
inline Dim OneIfPositive(const Dim& dim) { return Min(Max(dim, 0), 1); }
// 1 if the size is 1, and otherwise 0.
inline Dim IsOne(const Dim& size) { return Min(size, 1) - OneIfPositive(size - 1); }

inline Dim CeilDiv(const Dim& a, const Dim& b) { return (a + b - 1) / b; }
// Whether it can be shown to be one.
inline bool IsMultiple(const Dim& a, const Dim& b) { return a / b * b == a; }

}  // namespace smelt

#endif  // SMELT_IR_TYPES_DIM_H_
