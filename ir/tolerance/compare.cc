#include "ir/tolerance/compare.h"

#include <optional>
#include <string>

#include "ir/tolerance/reference.h"
#include "ir/types/status.h"

namespace smelt {
namespace {

// Of the outputs that differ, the one whose node comes first. Empty if none does.
std::string FirstDifference(const Graph& graph, absl::Span<const Reference> expected,
                            absl::Span<const Tensor> found) {
  NodeId first = graph.size();
  std::string message;
  for (size_t i = 0; i < expected.size(); ++i) {
    const NodeId id = graph.outputs[i].node;
    const std::string mismatch = id < first ? FindMismatch(expected[i], found[i]) : "";
    if (mismatch.empty()) continue;
    first = id;
    message = absl::StrCat(Describe(graph.source, graph[id].origin),
                           ": it differs from the interpreter: ", mismatch);
  }
  return message;
}

Graph WithEveryNodeAsOutput(Graph graph) {
  const std::vector<bool> needed = NeededNodes(graph);
  graph.outputs.clear();
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (needed[id] && node.op != OpKind::kInput && !node.origin.name.empty())
      graph.outputs.push_back({absl::StrCat(id), id});
  }
  return graph;
}

absl::StatusOr<std::string> FirstDifferenceWithin(const Graph& graph,
                                                  absl::Span<const TensorView> inputs,
                                                  GraphRunner run) {
  const Graph exposed = WithEveryNodeAsOutput(graph);
  SMELT_ASSIGN_OR_RETURN(const std::vector<Tensor> found, run(exposed));
  SMELT_ASSIGN_OR_RETURN(const std::vector<Reference> expected, References(exposed, inputs));
  return FirstDifference(exposed, expected, found);
}

}  // namespace

absl::StatusOr<Agreement> CompareWithInterpreter(const Graph& graph,
                                                 absl::Span<const TensorView> inputs,
                                                 absl::Span<const Tensor> outputs,
                                                 GraphRunner run) {
  SMELT_ASSIGN_OR_RETURN(const std::vector<Reference> expected, References(graph, inputs));
  const std::string in_outputs = FirstDifference(graph, expected, outputs);
  if (in_outputs.empty()) {
    Agreement agreement;
    for (const Reference& reference : expected) {
      agreement.elements += reference.value.size();
      agreement.unbounded += CountUnbounded(reference);
    }
    return agreement;
  }
  const absl::StatusOr<std::string> within = FirstDifferenceWithin(graph, inputs, run);
  if (within.ok() && !within->empty()) return absl::InternalError(*within);
  return absl::InternalError(
      absl::StrCat(in_outputs, "\nThat is the first output that differs. ",
                   within.ok() ? "Compiled anew with each node stored, the graph agrees."
                               : absl::StrCat("The nodes before it could not be compared: ",
                                              within.status().message())));
}

}  // namespace smelt
