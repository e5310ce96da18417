#ifndef SMELT_FRONTENDS_JSON_NODE_ORDER_H_
#define SMELT_FRONTENDS_JSON_NODE_ORDER_H_

#include <vector>

namespace smelt {

struct NodeOrder {
  // Every node after those that it uses. A list that is in order already keeps that order.
  std::vector<int> nodes;
  // Where there is no such order: nodes of which each uses the next, and the last the first. No two
  // cycles share a node.
  std::vector<std::vector<int>> cycles;
};

NodeOrder OrderNodes(const std::vector<std::vector<int>>& uses);

// For each node, whether it is among `roots` or one of those uses it, however indirectly.
std::vector<bool> ReachedFrom(std::vector<int> roots, const std::vector<std::vector<int>>& uses);

}  // namespace smelt

#endif  // SMELT_FRONTENDS_JSON_NODE_ORDER_H_
