#include "ir/derivatives/merge_windows.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"
#include "ir/types/checked_math.h"

namespace smelt::formula {
namespace {

// Each node of a chain looks down it, so a long one must not be followed to its end.
constexpr size_t kLongestChain = 8;

// What `slice` would take from `windows`.
std::optional<NodeRef> SlicedBeforeWindow(NodeRef slice, NodeRef windows) {
  const auto axis = slice.attribute<int64_t>(Attr::kAxis);
  const auto start = slice.attribute<Dim>(Attr::kStart);
  const auto step = slice.attribute<int64_t>(Attr::kStep);
  const Dim length = slice.shape()[axis];
  if (windows.op() == OpKind::kSlice) {
    // This is the cut that an earlier call ended with, below. It stays on top.
    const auto cut = windows.attribute<int64_t>(Attr::kAxis);
    const std::optional<NodeRef> uncut = SlicedBeforeWindow(slice, windows.operand(0));
    return uncut ? std::optional(Slice(*uncut, cut, 0, slice.shape()[cut])) : std::nullopt;
  }
  if (windows.op() != OpKind::kWindow) return std::nullopt;
  Attributes window = windows.node().attributes;
  const Axes axes = window.Get<Axes>(Attr::kAxes);
  const NodeRef x = windows.operand(0);
  const bool is_within = axis >= x.rank();
  const int64_t i = is_within ? axis - x.rank() : std::ranges::find(axes, axis) - axes.begin();
  if (i == std::ssize(axes))
    return x.maker().Add(OpKind::kWindow, {Slice(x, axis, start, length, step)}, window);

  const Attr distance = is_within ? Attr::kDilations : Attr::kSteps;
  Axes distances = window.Get<Axes>(distance);
  const CheckedInt longer = CheckedMultiply(distances[i], step);
  if (longer.value_or(0) < 1 || length == 0 || (is_within && !(length - 1).IsNonNegative()))
    return std::nullopt;
  const Dim size = x.shape()[axes[i]];
  const Dim skipped = Min(start * std::exchange(distances[i], *longer), size);
  window.Set(distance, distances);
  Shape sizes = window.Get<Shape>(Attr::kSizes);
  if (is_within) sizes[i] = length;
  window.Set(Attr::kSizes, sizes);
  const NodeRef sliced =
      x.maker().Add(OpKind::kWindow, {Slice(x, axes[i], skipped, size - skipped)}, window);
  // More windows may fit than are wanted.
  return Slice(sliced, axes[i], 0, (is_within ? windows : slice).shape()[axes[i]]);
}

// What `outer` would give on `windows`.
std::optional<NodeRef> JoinedWindows(NodeRef outer, NodeRef windows) {
  if (windows.op() != OpKind::kWindow) return std::nullopt;
  const NodeRef x = windows.operand(0);
  for (const int64_t axis : outer.attribute<Axes>(Attr::kAxes)) {
    if (axis >= x.rank() || Contains(windows.attribute<Axes>(Attr::kAxes), axis))
      return std::nullopt;
  }
  const auto joined = [&]<typename List>(Attr attr, List list) {
    std::ranges::copy(outer.attribute<List>(attr), std::back_inserter(list));
    return list;
  };
  Attributes both = {{Attr::kSizes, joined(Attr::kSizes, windows.attribute<Shape>(Attr::kSizes))}};
  for (const Attr attr : {Attr::kAxes, Attr::kSteps, Attr::kDilations})
    both.Set(attr, joined(attr, windows.attribute<Axes>(attr)));
  return x.maker().Add(OpKind::kWindow, {x}, std::move(both));
}

}  // namespace

std::optional<NodeRef> AsOneWindow(NodeRef top, const std::set<NodeId>& kept) {
  NodeRefs chain;
  size_t length = 0;
  for (NodeRef link = top; link.op() == OpKind::kSlice || link.op() == OpKind::kWindow;
       link = link.operand(0)) {
    if (chain.size() == kLongestChain || (link != top && kept.contains(link.id()))) break;
    chain.push_back(link);
    if (link.op() == OpKind::kWindow) length = chain.size();
  }
  if (length < 2) return std::nullopt;
  std::optional<NodeRef> windows = chain[length - 1];
  for (size_t i = length - 1; windows && i-- > 0;) {
    windows = chain[i].op() == OpKind::kSlice ? SlicedBeforeWindow(chain[i], *windows)
                                              : JoinedWindows(chain[i], *windows);
  }
  return windows;
}

}  // namespace smelt::formula
