#ifndef SMELT_FRONTENDS_JSON_GRAPH_READER_H_
#define SMELT_FRONTENDS_JSON_GRAPH_READER_H_

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/graph.h"

namespace smelt {

// Inputs whose values are known at compile time. Each becomes a constant of the same name.
struct FixedInputs {
  struct Value {
    Tensor tensor;
    // Where it came from, for messages.
    std::string source;
  };

  std::map<std::string, Value> values;
  // Set by the reader: the symbols in their shapes, which it has replaced throughout the graph.
  SymbolValues sizes;
};

// Reads the format of docs/graph-format.md. `path` names the text in messages, and constants' files
// are sought in its folder. With an empty path, no file is ever opened.
absl::StatusOr<Graph> ParseGraph(absl::string_view text, const std::string& path = "",
                                 FixedInputs* fixed = nullptr);
absl::StatusOr<Graph> ReadGraph(const std::string& path, FixedInputs* fixed = nullptr);

}  // namespace smelt

#endif  // SMELT_FRONTENDS_JSON_GRAPH_READER_H_
