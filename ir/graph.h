#ifndef SMELT_IR_GRAPH_H_
#define SMELT_IR_GRAPH_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ir/attributes.h"
#include "ir/op.h"
#include "ir/types/limits.h"
#include "ir/types/signature.h"

namespace smelt {

// A position in Graph::nodes.
using NodeId = int;

// Where a node stands in the user's file. Nodes that a pass makes inherit it.
struct Origin {
  // Empty for a number or tensor written among another node's operands.
  std::string name;
  // 0 if unknown.
  int line = 0;
  // The op as the user wrote it. GraphBuilder fills it in if it is empty.
  std::string op;
  // JSON text that the writer puts back; empty if there was none.
  std::string metadata;
  // The user's nodes that a pass folded into this one.
  std::vector<std::string> absorbed;
  // A slice's attributes as written, since resolved bounds cannot be turned back into them.
  Attributes slice;
};

// Shape inference leaves attributes complete and canonical:
//   - defaults are filled in, axes are from 0 up, and `axes` is sorted;
//   - reductions have `axes` and `keep_dims`. For argmax and argmin `axes` is one axis or all, and
//     replaces `axis`;
//   - `reshape` has no -1; `slice` starts at exactly `start`, and `length` replaces `stop`;
//   - `clamp`'s bounds and `identity` are elements of the operand's dtype;
//   - `skip_nan` is present only if true, and a sort's `start` and `length` only for a part of it.
// Elementwise operands, masks and take_along_axis's operands broadcast implicitly, as in NumPy.
struct Node {
  Op op;
  std::vector<NodeId> operands;
  Attributes attributes;
  TensorType type;
  Origin origin;
};

struct GraphInput {
  NodeId node;
  Layout layout = Layout::kRowMajor;
  // Empty unless FixStrides has replaced some of a strided input's stride symbols.
  std::vector<Dim> strides;
};

struct GraphOutput {
  std::string name;
  NodeId node;
  Layout layout = Layout::kRowMajor;
  // A position in Graph::inputs.
  std::optional<int> alias;
};

// Made by GraphBuilder. Every node comes after its operands.
struct Graph {
  std::string name;
  // The file that it came from, for messages. May be empty.
  std::string source;
  // JSON text, as in Origin.
  std::string metadata;
  std::vector<Node> nodes;
  std::vector<GraphInput> inputs;
  std::vector<GraphOutput> outputs;
  std::vector<Guard> guards;
  // They hold for all that is made from it, too.
  Limits limits;
  // The sizes that code is tuned for, by symbol.
  std::map<std::string, int64_t> typical_sizes;

  const Node& operator[](NodeId id) const { return nodes[id]; }
  int size() const { return static_cast<int>(nodes.size()); }
};

Signature SignatureOf(const Graph& graph);

// In bytes, for a position in Graph::inputs whose layout is kStrided.
std::vector<Dim> StridesOf(const Graph& graph, int input);

// How many nodes it counts as in the limits: more than one for a long name or many operands.
int64_t Weight(const Node& node);

// A node's attributes as a graph file spells them: `axis` for argmax, `stop` for slice.
Attributes FileAttributes(const Graph& graph, const Node& node);

// For each node, whether an output depends on its elements. `dim` needs only its operand's shape.
std::vector<bool> NeededNodes(const Graph& graph);

// For each node, whether it is an input or an output has it below it.
std::vector<bool> LiveNodes(const Graph& graph);
// Drops the other nodes, which no live one may use.
void KeepOnly(const std::vector<bool>& live, Graph& graph);
// One stays if it alone gives a symbol that is still used. No output may have an alias.
void DropUnusedInputs(Graph& graph);

void RenumberPorts(const std::vector<NodeId>& new_ids, Graph& graph);

// Such as "model.json:14: ", or as much of that as is known.
std::string FilePlace(absl::string_view source, int line);
// The start of a message about a node: `model.json:14: node "total" (add)`.
std::string Describe(absl::string_view source, const Origin& origin);

}  // namespace smelt

#endif  // SMELT_IR_GRAPH_H_
