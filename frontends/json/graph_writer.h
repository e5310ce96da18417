#ifndef SMELT_FRONTENDS_JSON_GRAPH_WRITER_H_
#define SMELT_FRONTENDS_JSON_GRAPH_WRITER_H_

#include <iosfwd>

#include "absl/status/status.h"
#include "ir/graph.h"

namespace smelt {

// Writes a file that reads back as the same graph: a line for each node, with defaults spelled out.
// Constants are written in full, so the file needs no other. Fails unless each node has a name of
// its own or is a literal, and each output has its node's name. The stream's state is for the
// caller to check.
absl::Status WriteGraph(const Graph& graph, std::ostream& out);

}  // namespace smelt

#endif  // SMELT_FRONTENDS_JSON_GRAPH_WRITER_H_
