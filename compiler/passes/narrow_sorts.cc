#include "compiler/passes/narrow_sorts.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <vector>

#include "ir/rewrite/formula.h"
#include "ir/rewrite/rewriter.h"
#include "ir/shapes/ordering.h"

namespace smelt {

namespace {

// Selecting for more slices would take as long as one sort. The longer a line is, the less of it a
// selection sorts.
size_t MostSelections(const Dim& length) {
  constexpr int64_t kLengthPerSelection = 1024;
  return length.is_constant() ? std::clamp<int64_t>(*length.constant() / kLengthPerSelection, 1, 8)
                              : 3;
}

// A length such as min(n, 10) is found in full up to this, and then cut.
constexpr int64_t kMostPaddedPlaces = 1 << 16;

std::optional<int64_t> SmallBound(const Dim& length) {
  const int64_t bound =
      length.Evaluate([](absl::string_view) { return int64_t{1} << 30; }).value_or(-1);
  const bool holds = bound > 0 && bound <= kMostPaddedPlaces && (bound - length).IsNonNegative();
  return holds ? std::optional(bound) : std::nullopt;
}

// For each node, the axis on which a few slices take runs of it, if nothing else uses it.
std::vector<std::optional<int64_t>> FindSlicedAxes(const Graph& graph) {
  std::vector<std::vector<const Node*>> users(graph.size());
  for (const Node& node : graph.nodes) {
    for (const NodeId operand : node.operands) users[operand].push_back(&node);
  }
  for (const GraphOutput& output : graph.outputs) users[output.node].clear();

  std::vector<std::optional<int64_t>> axes;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const std::vector<const Node*>& own = users[id];
    const auto axis_of = [](const Node* slice) {
      return slice->attributes.Get<int64_t>(Attr::kAxis);
    };
    const auto takes_run = [&](const Node* user) {
      return user->op == OpKind::kSlice && axis_of(user) == axis_of(own.front()) &&
             std::abs(user->attributes.Get<int64_t>(Attr::kStep)) == 1 &&
             (own.size() == 1 || SmallBound(user->type.shape[axis_of(user)]));
    };
    const bool is_sliced = !own.empty() && std::ranges::all_of(own, takes_run) &&
                           own.size() <= MostSelections(graph[id].type.shape[axis_of(own.front())]);
    axes.push_back(is_sliced ? std::optional(axis_of(own.front())) : std::nullopt);
  }
  return axes;
}

// Some places of the order of `x`.
struct Places {
  Op op;
  NodeRef x;
  int64_t axis;
  Ordering order;
  Dim start;
  Dim length;

  // The same elements, last to first.
  Places Mirrored() const {
    return {op, x, axis, order.Opposite(), x.shape()[axis] - start - length, length};
  }

  NodeRef Emit() const {
    const auto part = [&](const Dim& first, const Dim& count) {
      return x.maker().Add(op, {x}, order.Part(axis, first, count));
    };
    const std::optional<int64_t> end =
        start.is_constant() ? SmallBound(start + length) : std::nullopt;
    if (const Places mirrored = Mirrored(); start != 0 && mirrored.start == 0 && SmallBound(length))
      return formula::Flip(mirrored.Emit(), axis);
    if (end && (start == 0 || *end <= kMostRanks))
      return formula::Slice(part(0, *end), axis, start, length);
    return part(start, length);
  }
};

NodeRef NarrowedSort(const Node& slice, NodeRef sort) {
  const Attributes attributes = sort.node().attributes;
  const auto axis = attributes.Get<int64_t>(Attr::kAxis);
  const Dim start = FirstPlace(attributes) + slice.attributes.Get<Dim>(Attr::kStart);
  Places places{sort.op(), sort.operand(0),       axis, Ordering::Of(attributes),
                start,     slice.type.shape[axis]};
  if (slice.attributes.Get<int64_t>(Attr::kStep) > 0) return places.Emit();
  places.start = start - places.length + 1;
  return places.Mirrored().Emit();
}

}  // namespace

absl::StatusOr<Graph> NarrowSorts(const Graph& graph) {
  const std::vector<std::optional<int64_t>> sliced_axes = FindSlicedAxes(graph);
  Rewriter rewriter(graph);
  return rewriter.Run([&](NodeId id, const NodeRefs& operands) {
    const Node& node = graph[id];
    if (node.op != OpKind::kSlice) return rewriter.Copy(operands);
    NodeRef x = operands[0];
    // An earlier slice may have become all of a part.
    if (x.op() == OpKind::kSlice && x.shape() == x.operand(0).shape() &&
        x.attribute<int64_t>(Attr::kStep) == 1)
      x = x.operand(0);
    const bool narrows = x.op().kind() == OpKind::kSort &&
                         sliced_axes[node.operands[0]] == x.attribute<int64_t>(Attr::kAxis);
    return narrows ? NarrowedSort(node, x) : rewriter.Copy(operands);
  });
}

}  // namespace smelt
