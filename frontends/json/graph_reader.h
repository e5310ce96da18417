#ifndef SMELT_FRONTENDS_JSON_GRAPH_READER_H_
#define SMELT_FRONTENDS_JSON_GRAPH_READER_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "frontends/fixed_inputs.h"
#include "frontends/json/node_reader.h"
#include "ir/graph.h"

namespace smelt {

// Reads the format of docs/graph-format.md. `path` names the text in messages, and constants' files
// are sought in its folder. With an empty path or with a `store`, no file is ever opened.
// Any `outputs` replace the graph's own.
absl::StatusOr<Graph> ParseGraph(absl::string_view text, const std::string& path = "",
                                 FixedInputs* fixed = nullptr, const ConstantStore* store = nullptr,
                                 const Limits& limits = {},
                                 absl::Span<const std::string> outputs = {});

// A graph that is another's attribute.
absl::StatusOr<Graph> ReadSubgraph(const Json& json, const Place& place, Limits limits,
                                   const std::string& path = "",
                                   const ConstantStore* store = nullptr);

}  // namespace smelt

#endif  // SMELT_FRONTENDS_JSON_GRAPH_READER_H_
