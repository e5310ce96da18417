#include "compiler/tree/tree.h"

#include <utility>

namespace smelt::tree {

Dim Schedule::condition() const {
  Dim least = conditions.empty() ? 1 : conditions.front();
  for (const Dim& one : conditions) least = Min(least, one);
  return least;
}

AxisId Schedule::AddAxis(const Dim& extent) {
  kernel.extents.push_back(extent);
  return static_cast<AxisId>(kernel.extents.size()) - 1;
}

int Schedule::Add(Accumulator accumulator) {
  accumulators.push_back(std::move(accumulator));
  return static_cast<int>(accumulators.size()) - 1;
}

}  // namespace smelt::tree
