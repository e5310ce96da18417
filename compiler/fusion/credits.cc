#include "compiler/fusion/credits.h"

#include <algorithm>
#include <string>

#include "ir/types/hash_tables.h"

namespace smelt {

void CreditNodes(const Graph& graph, std::vector<Kernel>& kernels) {
  HashSet<absl::string_view> computing_names;
  for (const Node& node : graph.nodes) {
    if (!IsView(node.op) && !node.operands.empty()) computing_names.insert(node.origin.name);
  }
  const auto only_serves = [&](NodeId id) {
    return IsView(graph[id].op) && computing_names.contains(graph[id].origin.name);
  };
  // Nodes that were folded away are listed once, which keeps the lists linear.
  std::vector<bool> is_listed(graph.size());
  for (Kernel& kernel : kernels) {
    std::vector<NodeId>& ids = kernel.computed;
    std::ranges::sort(ids);
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    const bool only_copies = std::ranges::all_of(ids, only_serves);
    HashSet<absl::string_view> seen = {""};
    const auto list = [&](const std::string& name) {
      if (seen.insert(name).second) kernel.nodes.push_back(name);
    };
    for (const NodeId id : ids) {
      const std::vector<std::string>& absorbed = graph[id].origin.absorbed;
      if (!is_listed[id]) std::for_each(absorbed.rbegin(), absorbed.rend(), list);
      is_listed[id] = true;
      if (only_copies || !only_serves(id)) list(graph[id].origin.name);
    }
    if (!only_copies) std::erase_if(ids, only_serves);
  }
}

}  // namespace smelt
