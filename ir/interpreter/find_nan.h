#ifndef SMELT_IR_INTERPRETER_FIND_NAN_H_
#define SMELT_IR_INTERPRETER_FIND_NAN_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/graph.h"

namespace smelt {

struct NanSource {
  // Names the node, the element and what it was made from.
  std::string message;
  bool reaches_output = false;
};

// Follows each NaN element by element. Gives the first node or input whose NaN reaches an output
// or, if none does, the first that hands one to another of the user's nodes.
absl::StatusOr<std::optional<NanSource>> FindNan(const Graph& graph,
                                                 absl::Span<const TensorView> inputs);

// The position of the first, in row-major order.
std::optional<int64_t> FirstNan(const TensorView& tensor);

}  // namespace smelt

#endif  // SMELT_IR_INTERPRETER_FIND_NAN_H_
