#ifndef SMELT_IR_GRAPH_BUILDER_H_
#define SMELT_IR_GRAPH_BUILDER_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/graph.h"

namespace smelt {

// Builds a graph, checking each node and inferring its type as it is added. An error names the file
// and the node, and leaves the builder as it was.
class GraphBuilder {
 public:
  explicit GraphBuilder(std::string name = "", std::string source = "", std::string metadata = "",
                        const Limits& limits = {});

  // Goes on from a finished graph.
  explicit GraphBuilder(Graph graph);

  // Inputs bind the symbols, so they come before the nodes that use those.
  absl::StatusOr<NodeId> AddInput(Origin origin, TensorType type,
                                  Layout layout = Layout::kRowMajor);

  // Attributes are as a user gives them: defaults may be missing and axes negative. A constant has
  // `value` and, if that is a scalar that fills a symbolic shape, `shape`.
  absl::StatusOr<NodeId> Add(Op op, std::vector<NodeId> operands, Attributes attributes,
                             Origin origin);

  // `line` is for messages.
  absl::Status AddOutput(GraphOutput output, int line = 0);

  // Lets attributes use the symbols in this shape. AddInput does so for its own.
  void AddSymbols(const Shape& shape);

  // The symbol must be one of the inputs'.
  absl::Status SetTypicalSize(const std::string& symbol, int64_t size);

  void SetLimits(const Limits& limits) { graph_.limits = limits; }
  // To be asked before the elements of a constant from another file are copied.
  absl::Status AdmitConstant(const TensorView& value);

  // The graph so far.
  const Graph& graph() const { return graph_; }
  Graph Finish() &&;

 private:
  absl::StatusOr<Node> MakeNode(Op op, std::vector<NodeId> operands, Attributes attributes,
                                std::vector<Guard>& guards) const;
  // Adds it, if the limits leave room.
  absl::StatusOr<NodeId> Append(Node node);
  absl::Status CheckSymbols(const Attributes& attributes) const;
  void AddGuards(std::vector<Guard> guards, absl::string_view context);

  Graph graph_;
  int64_t weight_ = 0;
  int64_t constant_bytes_ = 0;
  // For each input that is an alias, the position of its output.
  std::map<int, size_t> aliased_;
  std::set<std::string> symbols_;
  // The conditions in graph_.guards, as text.
  std::set<std::string> conditions_;
};

}  // namespace smelt

#endif  // SMELT_IR_GRAPH_BUILDER_H_
