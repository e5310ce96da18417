#include "ir/packed_graph.h"

#include <utility>

namespace smelt {

PackedGraph::PackedGraph(Graph graph) : graph_(std::move(graph)) {
  for (NodeId id = 0; id < graph_.size(); ++id) {
    const auto* value = graph_[id].attributes.Find<Tensor>(Attr::kValue);
    if (value != nullptr && value->size() > 1 && value->HasLayout(Layout::kRowMajor))
      holders_.emplace(value->data, id);
  }
}

void PackedGraph::Replace(const Tensor& plain, const std::vector<Panels>& steps,
                          const Tensor& packed) {
  TensorView taken = plain;
  for (const Panels& step : steps) {
    if (!step.IsWholeOf(taken)) return;
    taken.shape = step.PackedShape();
  }
  std::vector<NodeId> moved;
  for (auto [holder, end] = holders_.equal_range(plain.data); holder != end;) {
    Attributes& attributes = graph_.nodes[holder->second].attributes;
    const Tensor value = attributes.Get<Tensor>(Attr::kValue);
    const PackedConstant* const earlier = Find(value);
    PackedConstant own = earlier != nullptr ? *earlier : PackedConstant{{}, value};
    if (own.elements.dtype != plain.dtype || own.elements.size() != plain.size() ||
        own.steps.size() + steps.size() > kMostPackingSteps) {
      ++holder;
      continue;
    }
    own.steps.insert(own.steps.end(), steps.begin(), steps.end());
    own.elements = packed;
    const Tensor stand_in =
        earlier != nullptr ? value : Tensor::Filled(value.dtype, value.shape, value.Get(0));
    packed_[stand_in.data] = std::move(own);
    attributes.Set(Attr::kValue, stand_in);
    moved.push_back(holder->second);
    holder = holders_.erase(holder);
  }
  for (const NodeId id : moved) holders_.emplace(packed.data, id);
}

const PackedConstant* PackedGraph::Find(const Tensor& value) const {
  const auto found = packed_.find(value.data);
  return found != packed_.end() ? &found->second : nullptr;
}

}  // namespace smelt
