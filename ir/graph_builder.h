#ifndef SMELT_IR_GRAPH_BUILDER_H_
#define SMELT_IR_GRAPH_BUILDER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/graph.h"

namespace smelt {

// Builds a graph, checking each node and inferring its type as it is added. An error names the file
// and the node, and leaves the builder as it was.
class GraphBuilder {
 public:
  explicit GraphBuilder(std::string name = "", std::string source = "", std::string metadata = "");

  absl::StatusOr<NodeId> AddInput(Origin origin, TensorType type,
                                  Layout layout = Layout::kRowMajor);

  // Attributes are as a user gives them: defaults may be missing and axes negative. A constant has
  // `value` and, if that is a scalar that fills a symbolic shape, `shape`.
  absl::StatusOr<NodeId> Add(Op op, std::vector<NodeId> operands, Attributes attributes,
                             Origin origin);

  absl::Status AddOutput(GraphOutput output);

  // The graph so far.
  const Graph& graph() const { return graph_; }
  Graph Finish() &&;

 private:
  Graph graph_;
};

}  // namespace smelt

#endif  // SMELT_IR_GRAPH_BUILDER_H_
