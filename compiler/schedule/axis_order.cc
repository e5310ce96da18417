#include "compiler/schedule/axis_order.h"

#include <algorithm>
#include <functional>

namespace smelt {
namespace {

bool TryCollapse(Kernel& kernel, AxisId outer, AxisId inner) {
  bool act_as_one = true;
  ForEachAffine(kernel, [&](const Affine& position) {
    act_as_one =
        act_as_one && position.Stride(outer) == position.Stride(inner) * kernel.extents[inner];
  });
  if (!act_as_one) return false;
  ForEachAffine(kernel, [&](Affine& position) { position = position.Without(outer); });
  kernel.extents[inner] *= std::exchange(kernel.extents[outer], 1);
  for (Stage& stage : kernel.stages) std::erase(stage.axes, outer);
  return true;
}

bool CollapseAnyPair(Kernel& kernel, StageId stage) {
  const std::vector<AxisId> axes = kernel.stages[stage].axes;
  for (AxisId outer : axes) {
    for (AxisId inner : axes) {
      if (outer != inner && TryCollapse(kernel, outer, inner)) return true;
    }
  }
  return false;
}

}  // namespace

void OrderAxes(Kernel& kernel, const SizeGuess& guess) {
  for (StageId stage = 0; stage < std::ssize(kernel.stages); ++stage) {
    while (CollapseAnyPair(kernel, stage)) {
    }
  }
  const std::vector<double> distances = MemoryDistances(kernel, guess);
  for (Stage& stage : kernel.stages) {
    std::ranges::stable_sort(stage.axes, std::greater<>(),
                             [&](AxisId axis) { return distances[axis]; });
  }
}

}  // namespace smelt
