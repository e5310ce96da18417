#include "ir/shapes/equation.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "ir/shapes/rules.h"

namespace smelt {
namespace {

// Finding the order of the products takes their number cubed.
constexpr int kMostEinsumOperands = 32;

// As it is written: with 0 for "...".
absl::StatusOr<Subscripts> ReadSubscripts(absl::string_view term) {
  Subscripts written;
  for (absl::string_view rest = term; !rest.empty();) {
    if (std::ranges::count(written, 0) == 0 && absl::ConsumePrefix(&rest, "...")) {
      written.push_back(0);
      continue;
    }
    if (!absl::ascii_isalpha(rest.front()))
      return UserError(R"(expected letters and at most one "..."; found )", Quoted(term));
    written.push_back(rest.front());
    rest.remove_prefix(1);
  }
  return written;
}

Subscripts SpelledOut(Subscripts written, int unnamed_axes) {
  auto place = std::ranges::find(written, 0);
  if (place == written.end()) return written;
  place = written.erase(place);
  for (int axis = -1; axis >= -unnamed_axes; --axis) place = written.insert(place, axis);
  return written;
}

std::string SubscriptText(int subscript) {
  return Quoted(subscript < 0 ? "..." : std::string(1, static_cast<char>(subscript)));
}

absl::Status CheckResult(const Subscripts& result, const std::map<int, int>& uses) {
  for (const int subscript : result) {
    if (!uses.contains(subscript) || std::ranges::count(result, subscript) > 1)
      return UserError("the result's ", SubscriptText(subscript),
                       " must be in an operand, and only once in the result");
  }
  if (uses.contains(-1) && std::ranges::count(result, -1) == 0)
    return UserError(R"(the result needs a "..." too)");
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Equation> ParseEquation(absl::string_view text, const std::vector<int>& ranks) {
  const std::vector<std::string> sides =
      absl::StrSplit(absl::StrReplaceAll(text, {{" ", ""}}), absl::MaxSplits("->", 1));
  const std::vector<absl::string_view> terms = absl::StrSplit(sides.front(), ',');
  if (terms.size() != ranks.size())
    return UserError("the equation ", Quoted(text), " is for ", terms.size(), " inputs; found ",
                     ranks.size());
  Equation equation;
  std::map<int, int> uses;
  int most_unnamed = 0;
  for (size_t i = 0; i < terms.size(); ++i) {
    SMELT_ASSIGN_OR_RETURN(const Subscripts written, ReadSubscripts(terms[i]));
    const int unnamed = ranks[i] + 1 - static_cast<int>(written.size());
    const Subscripts& own = equation.operands.emplace_back(SpelledOut(written, unnamed));
    if (own.size() != ranks[i])
      return UserError(Quoted(terms[i]), " does not name the ", ranks[i], " axes of its input");
    for (const int subscript : own) {
      ++uses[subscript];
      most_unnamed = std::max(most_unnamed, -subscript);
    }
  }
  if (sides.size() == 1) {
    for (const auto& [subscript, count] : uses) {
      if (subscript < 0 || count == 1) equation.result.push_back(subscript);
    }
    return equation;
  }
  SMELT_ASSIGN_OR_RETURN(const Subscripts written, ReadSubscripts(sides.back()));
  equation.result = SpelledOut(written, most_unnamed);
  SMELT_RETURN_IF_ERROR(CheckResult(equation.result, uses));
  return equation;
}

absl::StatusOr<TensorType> InferEinsum(ShapeContext& node) {
  if (node.operand_count() > kMostEinsumOperands)
    return UserError("expected at most ", kMostEinsumOperands, " inputs; found ",
                     node.operand_count());
  SMELT_ASSIGN_OR_RETURN(const std::string text, node.Required<std::string>(Attr::kEquation));
  std::vector<int> ranks;
  for (int i = 0; i < node.operand_count(); ++i) ranks.push_back(node.operand(i).rank());
  SMELT_ASSIGN_OR_RETURN(const Equation equation, ParseEquation(text, ranks));
  std::map<int, Dim> sizes;
  for (int i = 0; i < node.operand_count(); ++i) {
    const Subscripts& own = equation.operands[i];
    for (size_t axis = 0; axis < own.size(); ++axis) {
      const Dim& size = node.operand(i).shape[axis];
      const bool is_diagonal =
          std::find(own.begin(), own.begin() + axis, own[axis]) != own.begin() + axis;
      Dim& known = sizes.try_emplace(own[axis], 1).first->second;
      if (known == 1 && !is_diagonal) known = size;
      const Dim& other =
          is_diagonal ? node.operand(i).shape[std::ranges::find(own, own[axis]) - own.begin()]
                      : known;
      if (size == 1 && !is_diagonal) continue;
      const auto message = [&] {
        return absl::StrCat(SubscriptText(own[axis]), " has the sizes ", other.ToString(), " and ",
                            size.ToString());
      };
      SMELT_ASSIGN_OR_RETURN(const Dim common, node.Unify(other, size, message));
      if (!is_diagonal) known = common;
    }
  }
  TensorType type{node.operand(0).dtype};
  for (const int subscript : equation.result) type.shape.push_back(sizes[subscript]);
  return type;
}

}  // namespace smelt
