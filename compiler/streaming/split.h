#ifndef SMELT_COMPILER_STREAMING_SPLIT_H_
#define SMELT_COMPILER_STREAMING_SPLIT_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/graph.h"

namespace smelt {

// A graph in three, so that it can take its data a chunk at a time. A state is a list of tensors,
// its *parts*. A *ruler* is an empty bool input of shape [0, s], which carries the size of a
// symbol.
struct SplitGraph {
  // From the graph's inputs to its outputs that keep the dimension, and then the chunk's parts.
  Graph fold;
  // From the rulers, the parts of one state and those of the next, to the parts of both.
  Graph merge;
  // From the rulers, the parts and the inputs that lack the dimension, to the other outputs.
  Graph finish;
  // Those of the rulers, sorted.
  std::vector<std::string> symbols;
  // The node that each part belongs to.
  std::vector<std::string> part_names;
  // For each part, whether version 1 of saved states has it.
  std::vector<bool> in_version_1;
};

// Splits a graph that has been through RunGraphPasses along the symbol `dim`. If one sweep over the
// chunks cannot compute it, the error names the first node that stands in the way.
//
//   m = reduce_mean(x[n,3], [0]); y = m * 2
//
// folds x to a sum and a count, merges by adding those, and finishes with sum / count * 2.
absl::StatusOr<SplitGraph> SplitAlong(const Graph& graph, const std::string& dim);

}  // namespace smelt

#endif  // SMELT_COMPILER_STREAMING_SPLIT_H_
