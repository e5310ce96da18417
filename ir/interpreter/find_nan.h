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

// The first node or input whose NaN reaches an output or, if none does, the first that has one. A
// NaN that a composite or a gradient makes and then drops again does not count.
absl::StatusOr<std::optional<NanSource>> FindNan(const Graph& graph,
                                                 absl::Span<const TensorView> inputs);

}  // namespace smelt

#endif  // SMELT_IR_INTERPRETER_FIND_NAN_H_
