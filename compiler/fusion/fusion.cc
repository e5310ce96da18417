#include "compiler/fusion/fusion.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "compiler/fusion/credits.h"
#include "compiler/fusion/grouping.h"
#include "compiler/fusion/homes.h"
#include "compiler/fusion/in_place.h"
#include "compiler/fusion/nest.h"

namespace smelt {

namespace {

constexpr size_t kMostWritersAwaited = 64;

// Those that earlier kernels must have filled.
std::vector<int> BuffersAwaited(const Kernel& kernel) {
  std::vector<int> buffers = BuffersRead(kernel);
  for (const Store& store : kernel.stages.back().stores) {
    if (store.overwrites()) buffers.push_back(store.site.buffer);
  }
  return buffers;
}

void MarkFinalStores(const Graph& graph, FusedGraph& fused) {
  std::vector<bool> is_read(fused.buffers.size());
  for (const Kernel& kernel : fused.kernels) {
    for (int buffer : BuffersAwaited(kernel)) is_read[buffer] = true;
  }
  for (Kernel& kernel : fused.kernels) {
    for (Stage& stage : kernel.stages) {
      for (Store& store : stage.stores) {
        if (store.site.in_row_buffer) continue;
        const Buffer& buffer = fused.buffers[store.site.buffer];
        store.is_final = buffer.kind == Buffer::Kind::kOutput &&
                         !graph.outputs[buffer.index].alias && !is_read[store.site.buffer];
      }
    }
  }
}

}  // namespace

FusedGraph Fuse(const Graph& graph, const SizeGuess& guess, Fusing fusing, const Target& target,
                const Interrupter& interrupter) {
  Homes homes = ChooseHomes(graph, guess, fusing, target);
  const std::vector<Nest> nests = BuildNests(graph, homes);
  Grouping grouping = GroupNests(nests, homes.buffers, guess, fusing, target, interrupter);
  if (!interrupter.Check().ok()) return {};

  FusedGraph fused{std::move(homes.buffers), std::move(homes.constants)};
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (homes.of_node[id]) fused.names[homes.of_node[id]->buffer] = graph[id].origin.name;
  }
  const auto must_store = [&](int buffer) {
    return fused.buffers[buffer].kind == Buffer::Kind::kOutput ||
           grouping.crossings.contains(buffer);
  };
  std::vector<std::vector<int>> writers(fused.buffers.size());
  for (const Group& group : grouping.groups) {
    const int position = static_cast<int>(fused.kernels.size());
    Kernel& kernel = fused.kernels.emplace_back(Arrange(nests, group, target.device, must_store));
    for (const Member& member : group)
      std::ranges::copy(nests[member.nest].computed, std::back_inserter(kernel.computed));
    std::vector<int>& dependencies = fused.dependencies.emplace_back();
    for (int buffer : BuffersAwaited(kernel)) {
      dependencies.insert(dependencies.end(), writers[buffer].begin(), writers[buffer].end());
      // Later readers wait for this one instead, which keeps the edges linear.
      if (writers[buffer].size() > kMostWritersAwaited) writers[buffer] = {position};
    }
    for (int buffer : BuffersWritten(kernel)) writers[buffer].push_back(position);
  }
  for (const Nest& nest : nests) {
    const auto crossing = grouping.crossings.extract(nest.site.buffer);
    if (crossing) fused.crossings.push_back({crossing.key(), nest.name, crossing.mapped()});
  }
  CreditNodes(graph, fused.kernels);
  MarkFinalStores(graph, fused);
  AllowUpdatesInPlace(graph, fused);
  return fused;
}

}  // namespace smelt
