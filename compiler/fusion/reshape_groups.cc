#include "compiler/fusion/reshape_groups.h"

#include "compiler/kernel/views.h"

namespace smelt {
namespace {

// Moves the shortest prefixes with equal products into a group, or everything if there are none.
ReshapeGroup TakeGroup(const Shape& from, const Shape& to, ReshapeGroup& rest) {
  Dim from_count = 1;
  for (auto from_axis = rest.from.begin(); from_axis != rest.from.end(); ++from_axis) {
    from_count *= from[*from_axis];
    Dim to_count = 1;
    for (auto to_axis = rest.to.begin(); to_axis != rest.to.end(); ++to_axis) {
      to_count *= to[*to_axis];
      if (to_count != from_count) continue;
      ReshapeGroup group{{rest.from.begin(), from_axis + 1}, {rest.to.begin(), to_axis + 1}};
      rest.from.erase(rest.from.begin(), from_axis + 1);
      rest.to.erase(rest.to.begin(), to_axis + 1);
      return group;
    }
  }
  return std::exchange(rest, {});
}

}  // namespace

std::vector<ReshapeGroup> ReshapeGroups(const Shape& from, const Shape& to) {
  ReshapeGroup rest{LongAxes(from), LongAxes(to)};
  std::vector<ReshapeGroup> groups;
  while (!rest.from.empty() || !rest.to.empty()) groups.push_back(TakeGroup(from, to, rest));
  return groups;
}

}  // namespace smelt
