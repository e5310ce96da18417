#ifndef SMELT_COMPILER_FUSION_HOMES_H_
#define SMELT_COMPILER_FUSION_HOMES_H_

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "compiler/fusing.h"
#include "compiler/kernel/affine.h"
#include "compiler/kernel/size_guess.h"
#include "compiler/target.h"
#include "ir/graph.h"
#include "runtime/plan.h"

namespace smelt {

// Where a node's elements would lie in memory.
struct Home {
  // A position in Homes::buffers.
  int buffer;
  // In bytes, for each axis of the node.
  std::vector<Dim> strides;
};

// The nodes that have a home are the *anchors*. Every other node is recomputed wherever it is used.
// Fusion may still keep an anchor in registers, and its buffer is then never allocated.
struct Homes {
  std::vector<std::optional<Home>> of_node;
  // Where an input lies whose home is a dense copy of it.
  std::map<NodeId, Home> originals;
  // By the sort that is no ranking, where it finds its operand: in that one's home, or in a copy.
  std::map<NodeId, Home> unsorted;
  // The gathers of rows from a constant that a product reads too. Each gets a kernel of its own,
  // which can then read the packed copy without any effect on the order of a reduction.
  std::set<NodeId> lookups;
  // The inputs come first and the outputs next, each in the graph's order.
  std::vector<Buffer> buffers;
  std::vector<Tensor> constants;
};

// Anchors inputs, outputs and reductions, and what cannot or should not be recomputed: costly
// values that are used twice or broadcast, and reshapes that strides cannot express.
Homes ChooseHomes(const Graph& graph, const SizeGuess& guess, Fusing fusing, const Target& target);

// For each node, the outputs and live nodes that need its elements.
std::vector<int> CountUsers(const Graph& graph);

// Whether it picks elements by indices.
bool IsIndexing(Op op);

// Those whose elements it reads, once each.
std::vector<NodeId> DataOperands(const Node& node);

// `order` lists the axes from the outermost to the innermost.
std::vector<Dim> DenseStrides(const TensorType& type, const Axes& order);
std::vector<Dim> DenseStrides(const TensorType& type, Layout layout);

// Whether a concat has so many parts that each is better written by a kernel of its own.
bool IsWrittenInParts(const Node& node);

// As passes/overwrites.h has it. No other composite comes to fusion.
inline bool IsOverwrite(const Node& node) { return node.op == Composite::kScatter; }

// Whether it is a sort that gives so few places, from the first on, that a reducer finds them.
bool IsRanking(const Node& node);

}  // namespace smelt

#endif  // SMELT_COMPILER_FUSION_HOMES_H_
