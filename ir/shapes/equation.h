#ifndef SMELT_IR_SHAPES_EQUATION_H_
#define SMELT_IR_SHAPES_EQUATION_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace smelt {

// Each is a letter, or else a negative number for an axis of "...", where -1 is its last.
using Subscripts = std::vector<int>;

// That of an einsum, with a subscript for every axis.
struct Equation {
  std::vector<Subscripts> operands;
  Subscripts result;
};

absl::StatusOr<Equation> ParseEquation(absl::string_view text, const std::vector<int>& ranks);

}  // namespace smelt

#endif  // SMELT_IR_SHAPES_EQUATION_H_
