#include "compiler/packed_graph.h"

#include <algorithm>
#include <utility>

#include "compiler/packer.h"
#include "ir/types/status.h"

namespace smelt {
namespace {

bool ReachesEachOnce(const Packing& packing, const Tensor& constant) {
  std::map<int64_t, int64_t> sizes_by_stride;
  const TensorView part = PackedPart(constant, packing);
  for (int axis = 0; axis < part.rank(); ++axis) {
    if (part.shape[axis] > 1) sizes_by_stride[part.strides[axis]] = part.shape[axis];
  }
  int64_t reached = ByteSize(constant.dtype);
  for (const auto& [stride, size] : sizes_by_stride) {
    if (stride != reached) return false;
    reached *= size;
  }
  return packing.offset == 0 && reached == constant.size() * ByteSize(constant.dtype);
}

}  // namespace

PackedGraph::PackedGraph(Graph graph) : graph_(std::move(graph)) {
  for (NodeId id = 0; id < graph_.size(); ++id) {
    if (const auto* value = graph_[id].attributes.Find<Tensor>(Attr::kValue))
      held_[value->data].push_back(id);
  }
}

void PackedGraph::Replace(const Tensor& constant, const Packing& packing, const Tensor& packed) {
  const auto held = held_.find(constant.data);
  if (held == held_.end() || !ReachesEachOnce(packing, constant)) return;
  const TensorView first = graph_[held->second.front()].attributes.Get<Tensor>(Attr::kValue);
  const auto is_same = [&](NodeId id) {
    const auto& value = graph_[id].attributes.Get<Tensor>(Attr::kValue);
    return value.shape == first.shape && value.dtype == constant.dtype &&
           value.size() == constant.size() && value.HasLayout(Layout::kRowMajor);
  };
  if (!std::ranges::all_of(held->second, is_same)) return;
  replaced_.push_back({held->second, first.shape, packing, packed});
  for (const NodeId id : held->second) graph_.nodes[id].attributes.Erase(Attr::kValue);
  held_.erase(held);
}

absl::StatusOr<Graph> PackedGraph::Unpacked() const {
  Graph graph = graph_;
  for (const auto& [nodes, shape, packing, packed] : replaced_) {
    SMELT_ASSIGN_OR_RETURN(const Tensor value, Tensor::Allocate(packed.dtype, shape));
    for (int64_t panel = 0; panel < packed.shape.front(); ++panel) {
      const auto [plain, in_panel] = ViewsOfPanel(value, packing, packed, panel);
      CopyElements(in_panel, plain);
    }
    for (const NodeId id : nodes) graph.nodes[id].attributes.Set(Attr::kValue, value);
  }
  return graph;
}

}  // namespace smelt
