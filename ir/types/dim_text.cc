// Printing and parsing of Dims. Precedence is Python's: -n/2 is (-n)/2.

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "ir/types/dim.h"
#include "ir/types/dim_algebra.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

using Atom = DimAlgebra::Atom;
using Term = DimAlgebra::Term;

// Printing opens at most two brackets and one sign for each level of a valid Dim.
constexpr int kMaxNesting = 4 * DimAlgebra::kMaxDepth;
// So much of a long expression is quoted in a message.
constexpr int kMaxQuoted = 80;

// By their kinds, from kFloat on.
constexpr auto kRealFunctions =
    std::to_array<absl::string_view>({"float", "floor", "f32", "fadd", "fmul", "fdiv", "fpow"});

bool TakesTwoReals(Atom::Kind kind) { return kind >= Atom::Kind::kRealAdd; }

std::string RealText(const Dim& bits) {
  if (!bits.is_constant()) return bits.ToString();
  std::array<char, 32> text = {};
  return {text.data(),
          std::to_chars(text.begin(), text.end(), std::bit_cast<double>(*bits.constant())).ptr};
}

void AppendTerm(const Term& term, std::string& text) {
  const bool first = text.empty();
  const bool subtract =
      term.coefficient < 0 && term.coefficient != std::numeric_limits<int64_t>::min();
  const int64_t coefficient = subtract ? -term.coefficient : term.coefficient;
  if (!first) text += subtract ? " - " : " + ";
  if (first && subtract) text += '-';

  const bool show_coefficient = coefficient != 1 || term.factors.empty();
  const bool in_product = show_coefficient || term.factors.size() > 1 || (first && subtract);
  if (show_coefficient) absl::StrAppend(&text, coefficient);
  absl::string_view separator = show_coefficient ? "*" : "";
  for (const auto& atom : term.factors) {
    const bool bracket = in_product && atom->kind == Atom::Kind::kDivide;
    absl::StrAppend(&text, separator, bracket ? "(" : "", atom->text, bracket ? ")" : "");
    separator = "*";
  }
}

std::string OperandText(const Dim& dim) {
  if (dim.is_constant() || dim.symbol()) return dim.ToString();
  return absl::StrCat("(", dim.ToString(), ")");
}

// Bytes beyond ASCII are taken for letters of other alphabets.
bool IsWordCharacter(char c) {
  return absl::ascii_isalnum(c) || c == '_' || !absl::ascii_isascii(c);
}

class Parser {
 public:
  explicit Parser(absl::string_view text) : rest_(text) {}

  absl::StatusOr<Dim> ParseAll() {
    SMELT_ASSIGN_OR_RETURN(Dim dim, ParseSum(0));
    if (!rest_.empty()) return Expected("an operator");
    if (!dim.valid()) return UserError("it ", dim.fault());
    return dim;
  }

 private:
  absl::StatusOr<Dim> ParseSum(int depth) {
    SMELT_ASSIGN_OR_RETURN(Dim sum, ParseProduct(depth));
    while (true) {
      const bool add = Accept("+");
      if (!add && !Accept("-")) return sum;
      SMELT_ASSIGN_OR_RETURN(const Dim operand, ParseProduct(depth));
      sum = add ? sum + operand : sum - operand;
    }
  }

  absl::StatusOr<Dim> ParseProduct(int depth) {
    SMELT_ASSIGN_OR_RETURN(Dim product, ParseOperand(depth));
    while (true) {
      const bool multiply = Accept("*");
      if (!multiply && !Accept("/")) return product;
      if (!multiply) absl::ConsumePrefix(&rest_, "/");  // Python's spelling means the same.
      SMELT_ASSIGN_OR_RETURN(const Dim operand, ParseOperand(depth));
      if (!multiply && operand == 0) return UserError("it divides by zero");
      product = multiply ? product * operand : product / operand;
    }
  }

  absl::StatusOr<Dim> ParseOperand(int depth) {
    if (depth > kMaxNesting) return UserError("it is nested more than ", kMaxNesting, " deep");
    if (Accept("(")) return ParseUpTo(")", depth);
    if (Accept("+")) return ParseOperand(depth + 1);
    const bool negative = Accept("-");
    if (!rest_.empty() && absl::ascii_isdigit(rest_[0])) return ParseNumber(negative);
    if (!negative) return ParseName(depth);
    SMELT_ASSIGN_OR_RETURN(const Dim operand, ParseOperand(depth + 1));
    return operand * -1;
  }

  absl::StatusOr<Dim> ParseNumber(bool negative) {
    const std::string digits = absl::StrCat(negative ? "-" : "", TakeWhile(absl::ascii_isdigit));
    int64_t value = 0;
    if (!absl::SimpleAtoi(digits, &value)) return UserError("a number overflows 64 bits");
    if (absl::ConsumePrefix(&rest_, ".")) {
      const absl::string_view fraction = TakeWhile(absl::ascii_isdigit);
      if (fraction.find_first_not_of('0') != absl::string_view::npos) {
        return UserError("expected a whole number, found ", digits, ".", fraction);
      }
    }
    return Dim(value);
  }

  absl::StatusOr<Dim> ParseName(int depth) {
    const absl::string_view name = TakeWhile(IsWordCharacter);
    if (name.empty()) return Expected("a number, a symbol or \"(\"");
    if (!Accept("(")) return Dim::Symbol(name);
    if (name == "floor") return ParseRealCall(name, depth);
    if (name != "min" && name != "max")
      return UserError("unknown function ", Quoted(name),
                       Suggestion(name, {"min", "max", "floor"}));
    SMELT_ASSIGN_OR_RETURN(const Dim left, ParseUpTo(",", depth));
    SMELT_ASSIGN_OR_RETURN(const Dim right, ParseUpTo(")", depth));
    return name == "min" ? Min(left, right) : Max(left, right);
  }

  // From after its opening bracket.
  absl::StatusOr<Dim> ParseRealCall(absl::string_view name, int depth) {
    const auto kind =
        static_cast<Atom::Kind>(static_cast<int>(Atom::Kind::kFloat) +
                                (std::ranges::find(kRealFunctions, name) - kRealFunctions.begin()));
    SMELT_ASSIGN_OR_RETURN(const Dim left,
                           kind == Atom::Kind::kFloat ? ParseSum(depth + 1) : ParseReal(depth + 1));
    if (TakesTwoReals(kind) && !Accept(",")) return Expected(R"(",")");
    SMELT_ASSIGN_OR_RETURN(const Dim right, TakesTwoReals(kind) ? ParseReal(depth + 1) : Dim(0));
    if (!Accept(")")) return Expected(Quoted(")"));
    return DimAlgebra::RealFunction(kind, left, right);
  }

  absl::StatusOr<Dim> ParseReal(int depth) {
    if (depth > kMaxNesting) return UserError("it is nested more than ", kMaxNesting, " deep");
    for (const absl::string_view name : kRealFunctions) {
      if (name != "floor" && Accept(absl::StrCat(name, "("))) return ParseRealCall(name, depth);
    }
    double value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    if (error != std::errc() || !std::isfinite(value))
      return Expected("a real number, or a function such as float(n)");
    rest_.remove_prefix(end - rest_.begin());
    return Dim(std::bit_cast<int64_t>(value));
  }

  absl::StatusOr<Dim> ParseUpTo(absl::string_view closer, int depth) {
    SMELT_ASSIGN_OR_RETURN(Dim dim, ParseSum(depth + 1));
    if (!Accept(closer)) return Expected(Quoted(closer));
    return dim;
  }

  bool Accept(absl::string_view token) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::ConsumePrefix(&rest_, token);
  }

  absl::string_view TakeWhile(absl::FunctionRef<bool(char)> belongs) {
    size_t length = 0;
    while (length < rest_.size() && belongs(rest_[length])) ++length;
    const absl::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return taken;
  }

  absl::Status Expected(absl::string_view what) const {
    return UserError("expected ", what, ", found ",
                     rest_.empty() ? "the end" : Quoted(rest_.substr(0, kMaxQuoted)));
  }

  absl::string_view rest_;
};

}  // namespace

std::string DimAlgebra::TermsText(absl::Span<const Term> terms) {
  std::string text;
  for (const Term& term : terms) AppendTerm(term, text);
  return text;
}

std::string DimAlgebra::OperationText(Atom::Kind kind, const Dim& left, const Dim& right) {
  if (kind == Atom::Kind::kDivide) return absl::StrCat(OperandText(left), "/", OperandText(right));
  if (kind >= Atom::Kind::kFloat) {
    return absl::StrCat(
        kRealFunctions[static_cast<int>(kind) - static_cast<int>(Atom::Kind::kFloat)], "(",
        kind == Atom::Kind::kFloat ? left.ToString() : RealText(left),
        TakesTwoReals(kind) ? ", " + RealText(right) : "", ")");
  }
  return absl::StrCat(kind == Atom::Kind::kMin ? "min(" : "max(", left.ToString(), ", ",
                      right.ToString(), ")");
}

std::string Dim::ToString() const {
  if (!valid()) return "<invalid>";
  std::string text(polynomial_text());
  if (constant_ != 0 || text.empty()) AppendTerm({constant_, {}}, text);
  return text;
}

absl::StatusOr<Dim> Dim::Parse(absl::string_view text) {
  absl::StatusOr<Dim> dim = Parser(text).ParseAll();
  if (dim.ok()) return dim;
  return WithContext(absl::StrCat("dimension ", Quoted(text.substr(0, kMaxQuoted)),
                                  text.size() > kMaxQuoted ? "..." : ""),
                     dim.status());
}

}  // namespace smelt
