#include "compiler/schedule/near_axes.h"

#include <algorithm>
#include <cmath>

#include "compiler/tree/tree.h"
#include "ir/types/tensor.h"

namespace smelt {

NearAxes NearAxes::Of(const Kernel& kernel, const Affine& position, const SizeGuess& guess) {
  const auto distance = [&](AxisId axis) { return std::abs(guess(position.Stride(axis))); };
  std::vector<AxisId> axes = kernel.root().axes;
  std::erase_if(axes, [&](AxisId axis) { return !position.Uses(axis); });
  std::ranges::stable_sort(axes, {}, distance);
  NearAxes near{.bytes =
                    static_cast<int>(std::clamp<double>(distance(axes.front()), 1, kCacheLine))};
  int64_t room = std::max<int64_t>(tree::kWidestSquare, (kCacheLine - 1) / near.bytes);
  for (const AxisId axis : axes) {
    const int64_t extent = kernel.extents[axis].constant().value_or(0);
    if (extent < 1 || extent > room) {
      near.next = axis;
      break;
    }
    room /= extent;
    near.short_axes.push_back(axis);
  }
  return near;
}

std::vector<AxisId> NearAxes::Within(AxisId lanes) const {
  std::vector<AxisId> axes = short_axes;
  if (next) axes.push_back(*next);
  axes.erase(std::ranges::find(axes, lanes), axes.end());
  std::ranges::reverse(axes);
  return axes;
}

}  // namespace smelt
