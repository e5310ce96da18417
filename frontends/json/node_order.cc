#include "frontends/json/node_order.h"

#include <algorithm>
#include <cstddef>

namespace smelt {

NodeOrder OrderNodes(const std::vector<std::vector<int>>& uses) {
  NodeOrder order;
  std::vector<bool> entered(uses.size());
  std::vector<bool> placed(uses.size());
  std::vector<size_t> next_use(uses.size());
  std::vector<int> path;
  for (int root = 0; root < uses.size(); ++root) {
    if (!placed[root]) path.push_back(root);
    while (!path.empty()) {
      const int node = path.back();
      entered[node] = true;
      if (next_use[node] == uses[node].size()) {
        placed[node] = true;
        order.nodes.push_back(node);
        path.pop_back();
        continue;
      }
      const int used = uses[node][next_use[node]++];
      if (placed[used]) continue;
      if (!entered[used]) {
        path.push_back(used);
        continue;
      }
      // Its nodes leave the path, and the order.
      const auto start = std::find(path.rbegin(), path.rend(), used).base() - 1;
      for (const int member : order.cycles.emplace_back(start, path.end())) placed[member] = true;
      path.erase(start, path.end());
    }
  }
  return order;
}

std::vector<bool> ReachedFrom(std::vector<int> roots, const std::vector<std::vector<int>>& uses) {
  std::vector<bool> is_reached(uses.size());
  while (!roots.empty()) {
    const int node = roots.back();
    roots.pop_back();
    if (is_reached[node]) continue;
    is_reached[node] = true;
    roots.insert(roots.end(), uses[node].begin(), uses[node].end());
  }
  return is_reached;
}

}  // namespace smelt
