#include "ir/shapes/axes.h"

#include <algorithm>

#include "ir/types/status.h"

namespace smelt {

absl::StatusOr<int64_t> WrapAxis(int64_t axis, int rank) {
  if (axis >= -rank && axis < rank) return axis < 0 ? axis + rank : axis;
  if (rank == 0) return UserError("axis ", axis, " is out of range: a scalar has no axes");
  return UserError("axis ", axis, " is out of range for rank ", rank, ": expected ", -rank, " to ",
                   rank - 1);
}

Axes AxisRange(int64_t first, int64_t end) {
  Axes axes;
  for (int64_t axis = first; axis < end; ++axis) axes.push_back(axis);
  return axes;
}

bool Contains(const Axes& axes, int64_t axis) { return std::ranges::count(axes, axis) > 0; }

Axes OtherAxes(const Axes& axes, int rank) {
  Axes others = AxisRange(0, rank);
  std::erase_if(others, [&](int64_t axis) { return Contains(axes, axis); });
  return others;
}

Shape SizesOf(const Shape& shape, const Axes& axes) {
  Shape sizes;
  for (const int64_t axis : axes) sizes.push_back(shape[axis]);
  return sizes;
}

Shape ReducedShape(const Shape& shape, const Axes& axes, bool keep_dims) {
  if (!keep_dims) return SizesOf(shape, OtherAxes(axes, static_cast<int>(shape.size())));
  Shape reduced = shape;
  for (const int64_t axis : axes) reduced[axis] = 1;
  return reduced;
}

Shape PadToRank(const Shape& shape, int rank) {
  Shape padded = shape;
  while (padded.size() < rank) padded.insert(padded.begin(), 1);
  return padded;
}

Axes InversePermutation(const Axes& perm) {
  Axes inverse(perm.size());
  for (int i = 0; i < perm.size(); ++i) inverse[perm[i]] = i;
  return inverse;
}

}  // namespace smelt
