#include "compiler/fusion/node_strides.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "compiler/fusion/reshape_groups.h"
#include "ir/shapes/axes.h"

namespace smelt {
namespace {

class AxisJoiner {
 public:
  AxisJoiner(const Graph& graph, const Homes& homes) : graph_(graph), homes_(homes) {}

  // Whether the index of the last of `axes` may run past its size, and so reach the others.
  bool ActAsOneAxis(NodeId id, std::vector<int> axes) const {
    if (axes.size() <= 1) return true;
    const Node& node = graph_[id];
    if (const std::optional<Home>& home = homes_.of_node[id]) {
      return std::ranges::adjacent_find(axes, [&](int outer, int inner) {
               return home->strides[outer] != home->strides[inner] * node.type.shape[inner];
             }) == axes.end();
    }
    if (node.op == OpKind::kTranspose) {
      for (int& axis : axes) axis = static_cast<int>(node.attributes.Get<Axes>(Attr::kPerm)[axis]);
      return ActAsOneAxis(node.operands.front(), axes);
    }
    if (node.op == OpKind::kReshape) return ReshapedActAsOneAxis(node, axes);
    if (node.op == OpKind::kDim) return true;
    if (IsIndexing(node.op) || node.op == OpKind::kWindow || node.op == OpKind::kShear)
      return false;
    if (node.op == OpKind::kPad && std::ranges::any_of(axes, [&](int axis) {
          return node.type.shape[axis] != graph_[node.operands.front()].type.shape[axis];
        }))
      return false;
    const int64_t* special = node.attributes.Find<int64_t>(Attr::kAxis);
    if (special != nullptr && std::ranges::count(axes, *special) > 0) return false;
    return std::ranges::all_of(DataOperands(node), [&](NodeId operand) {
      const TensorType& type = graph_[operand].type;
      std::vector<int> present;
      for (int axis : axes) {
        const int own = axis - (node.type.rank() - type.rank());
        if (own >= 0 && type.shape[own] != 1) present.push_back(own);
      }
      return present.empty() || (present.size() == axes.size() && ActAsOneAxis(operand, present));
    });
  }

 private:
  bool ReshapedActAsOneAxis(const Node& node, const std::vector<int>& axes) const {
    const NodeId operand = node.operands.front();
    const std::vector<ReshapeGroup> groups =
        ReshapeGroups(graph_[operand].type.shape, node.type.shape);
    // Either the axes lie side by side within one group, or they are whole groups.
    for (const ReshapeGroup& group : groups) {
      if (!std::ranges::search(group.to, axes).empty()) return true;
    }
    std::vector<int> from;
    for (auto next = axes.begin(); next != axes.end();) {
      const auto group = std::ranges::find_if(groups, [&](const ReshapeGroup& candidate) {
        return !candidate.to.empty() && !candidate.from.empty() &&
               std::ranges::mismatch(candidate.to, std::ranges::subrange(next, axes.end())).in1 ==
                   candidate.to.end();
      });
      if (group == groups.end()) return false;
      from.insert(from.end(), group->from.begin(), group->from.end());
      next += std::ssize(group->to);
    }
    return ActAsOneAxis(operand, from);
  }

  const Graph& graph_;
  const Homes& homes_;
};

// Whether the group may have more points than its source, as when [0,3] becomes [0,40].
bool MayOverrun(const Shape& from, const Shape& to, const ReshapeGroup& group) {
  const Dim source = ElementCount(SizesOf(from, Axes(group.from.begin(), group.from.end())));
  const Dim own = ElementCount(SizesOf(to, Axes(group.to.begin(), group.to.end())));
  return !(source - own).IsNonNegative() && !(ElementCount(from) - source).IsNonNegative();
}

// Whether a load below the node may vary along only some of its axes. It is then made even where
// another axis is empty.
bool HasRepeatedLoad(const Graph& graph, const Homes& homes, NodeId id) {
  const Node& node = graph[id];
  if (homes.of_node[id]) return false;
  if (IsIndexing(node.op)) return true;
  const bool broadcasts = node.op.kind() == OpKind::kElementwise || node.op == OpKind::kBroadcastTo;
  return std::ranges::any_of(DataOperands(node), [&](NodeId operand) {
    const Dim elements = ElementCount(graph[operand].type.shape);
    return elements != 1 && ((broadcasts && elements != ElementCount(node.type.shape)) ||
                             HasRepeatedLoad(graph, homes, operand));
  });
}

// Only of a reshape that neither joins nor splits axes.
std::optional<std::vector<double>> ReshapedDistances(
    const Graph& graph, const Node& reshape, const std::optional<std::vector<double>>& below) {
  if (!below) return std::nullopt;
  std::vector<double> distances(reshape.type.rank());
  for (const ReshapeGroup& group :
       ReshapeGroups(graph[reshape.operands.front()].type.shape, reshape.type.shape)) {
    if (group.from.size() != 1 || group.to.size() != 1) return std::nullopt;
    distances[group.to.front()] = (*below)[group.from.front()];
  }
  return distances;
}

}  // namespace

std::optional<std::vector<double>> AxisDistances(const Graph& graph, const Homes& homes,
                                                 const SizeGuess& guess, NodeId id) {
  const Node& node = graph[id];
  std::vector<double> distances;
  if (const std::optional<Home>& home = homes.of_node[id]) {
    for (int axis = 0; axis < node.type.rank(); ++axis)
      distances.push_back(node.type.shape[axis] == 1 ? 0 : std::abs(guess(home->strides[axis])));
    if (std::ranges::count(distances, 0) == node.type.rank()) return std::nullopt;
    return distances;
  }
  if (node.op.kind() == OpKind::kElementwise) {
    for (const NodeId operand : DataOperands(node)) {
      if (graph[operand].type.shape != node.type.shape) continue;
      if (auto own = AxisDistances(graph, homes, guess, operand)) return own;
    }
  }
  if (node.op == OpKind::kConcat) {
    const auto elements = [&](NodeId part) { return guess(ElementCount(graph[part].type.shape)); };
    return AxisDistances(graph, homes, guess, std::ranges::max(node.operands, {}, elements));
  }
  if (node.op == OpKind::kPad) return AxisDistances(graph, homes, guess, node.operands.front());
  if (node.op == OpKind::kReshape)
    return ReshapedDistances(graph, node,
                             AxisDistances(graph, homes, guess, node.operands.front()));
  if (node.op != OpKind::kTranspose && node.op != OpKind::kSlice) return std::nullopt;
  auto below = AxisDistances(graph, homes, guess, node.operands.front());
  if (!below || node.op == OpKind::kSlice) return below;
  for (const int64_t axis : node.attributes.Get<Axes>(Attr::kPerm))
    distances.push_back((*below)[axis]);
  return distances;
}

bool CanInlineReshape(const Graph& graph, const Homes& homes, const Node& reshape) {
  const NodeId operand = reshape.operands.front();
  return std::ranges::all_of(
      ReshapeGroups(graph[operand].type.shape, reshape.type.shape), [&](const ReshapeGroup& group) {
        return AxisJoiner(graph, homes).ActAsOneAxis(operand, group.from) &&
               !(MayOverrun(graph[operand].type.shape, reshape.type.shape, group) &&
                 HasRepeatedLoad(graph, homes, operand));
      });
}

}  // namespace smelt
