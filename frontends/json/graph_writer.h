#ifndef SMELT_FRONTENDS_JSON_GRAPH_WRITER_H_
#define SMELT_FRONTENDS_JSON_GRAPH_WRITER_H_

#include <functional>
#include <iosfwd>
#include <optional>
#include <string>

#include "ir/graph.h"

namespace smelt {

// Takes a constant's elements out of the text. It gives the name of their file, or nothing to leave
// them in.
using ConstantSink = std::function<std::optional<std::string>(const Tensor& value)>;

// Writes a file that reads back as the same graph: a line for each node, with defaults spelled out.
// Without a `sink`, the file needs no other. The stream's state is for the caller to check.
void WriteGraph(const Graph& graph, std::ostream& out, const ConstantSink& sink = nullptr);

}  // namespace smelt

#endif  // SMELT_FRONTENDS_JSON_GRAPH_WRITER_H_
