#ifndef SMELT_FRONTENDS_FIXED_INPUTS_H_
#define SMELT_FRONTENDS_FIXED_INPUTS_H_

#include <map>
#include <string>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "ir/types/signature.h"

namespace smelt {

// Inputs whose values are known at compile time. Each becomes a constant of the same name.
struct FixedInputs {
  struct Value {
    Tensor tensor;
    // Where it came from, for messages.
    std::string source;
  };

  // For a reader: checks the values against the inputs that `source` declares, and sets `sizes`.
  absl::Status Bind(const std::string& source, absl::Span<const Port> inputs);

  std::map<std::string, Value> values;
  // The symbols in their shapes, which the reader replaces throughout the graph.
  SymbolValues sizes;
};

}  // namespace smelt

#endif  // SMELT_FRONTENDS_FIXED_INPUTS_H_
