#ifndef SMELT_COMPILER_FUSION_CONE_H_
#define SMELT_COMPILER_FUSION_CONE_H_

#include <optional>

#include "absl/types/span.h"
#include "ir/graph.h"

namespace smelt {

// The scans that are computed together with a node. They run side by side, or one over another.
struct Scans {
  int64_t axis;
  bool reverse;
  int depth;

  bool RunLike(const Scans& other) const { return axis == other.axis && reverse == other.reverse; }
};

std::optional<Scans> OwnScan(const Node& node);

// The work below a node, down to the anchors. A node on two paths counts twice.
struct Cone {
  int cost = 0;
  int nodes = 0;
  // In vector instructions, like `cost`, which leaves them out.
  int load_cost = 0;
  bool checks_indices = false;
  // Whether it has an anchor at all, and one with as many elements as the node.
  bool has_load = false;
  bool has_full_load = false;
  // The anchors of its own shape that elementwise work reads.
  int whole_loads = 0;
  // Whether only elementwise work lies between the node and a reduction of its shape.
  bool follows_reduction = false;
  // The same for a large product.
  bool follows_product = false;
  // The same for one with constant weights.
  bool follows_weights = false;
  std::optional<Scans> scans;
};

// `cones` has those of the node's operands, by their ids.
Cone ConeOf(const Graph& graph, const Node& node, absl::Span<const Cone> cones);

}  // namespace smelt

#endif  // SMELT_COMPILER_FUSION_CONE_H_
