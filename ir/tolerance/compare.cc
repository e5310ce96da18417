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

Agreement Count(absl::Span<const Reference> references) {
  Agreement agreement;
  for (const Reference& reference : references) {
    agreement.elements += reference.value.size();
    agreement.unbounded += CountUnbounded(reference);
  }
  return agreement;
}

Graph WithOutputs(Graph graph, std::set<std::string> names) {
  const std::vector<bool> needed = NeededNodes(graph);
  // Nodes that are made for one of the user's have its name, and come before it.
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (needed[id] && !graph[id].operands.empty() && names.erase(graph[id].origin.name) > 0)
      graph.outputs.push_back({absl::StrCat("cut ", id), id});
  }
  return graph;
}

// Nothing if storing those values changes the outputs, so that the result would say nothing of
// them.
absl::StatusOr<std::optional<Agreement>> CompareByKernel(const Graph& graph,
                                                         absl::Span<const TensorView> inputs,
                                                         absl::Span<const Tensor> outputs,
                                                         GraphRunner run,
                                                         const std::set<std::string>& stored) {
  const Graph exposed = WithOutputs(graph, stored);
  SMELT_ASSIGN_OR_RETURN(const std::vector<Tensor> found, run(exposed));
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!FindBitMismatch(outputs[i], found[i]).empty()) return std::nullopt;
  }
  SMELT_ASSIGN_OR_RETURN(const std::vector<Reference> expected,
                         ReferencesBetweenCuts(exposed, inputs, found, outputs.size()));
  const std::string difference = FirstDifference(exposed, expected, found);
  if (!difference.empty()) return absl::InternalError(difference);
  return Count(expected);
}

}  // namespace

absl::StatusOr<Agreement> CompareWithInterpreter(const Graph& graph,
                                                 absl::Span<const TensorView> inputs,
                                                 absl::Span<const Tensor> outputs, GraphRunner run,
                                                 const std::set<std::string>& stored) {
  if (!stored.empty()) {
    SMELT_ASSIGN_OR_RETURN(const std::optional<Agreement> by_kernel,
                           CompareByKernel(graph, inputs, outputs, run, stored));
    if (by_kernel) return *by_kernel;
  }
  SMELT_ASSIGN_OR_RETURN(const std::vector<Reference> expected,
                         ReferencesBetweenCuts(graph, inputs, outputs, outputs.size()));
  const std::string in_outputs = FirstDifference(graph, expected, outputs);
  if (in_outputs.empty()) return Count(expected);
  const absl::StatusOr<std::string> within = FirstDifferenceWithin(graph, inputs, run);
  if (within.ok() && !within->empty()) return absl::InternalError(*within);
  return absl::InternalError(
      absl::StrCat(in_outputs, "\nThat is the first output that differs. ",
                   within.ok() ? "Compiled anew with each node stored, the graph agrees."
                               : absl::StrCat("The nodes before it could not be compared: ",
                                              within.status().message())));
}

}  // namespace smelt
