#ifndef SMELT_IR_SHAPES_AXES_H_
#define SMELT_IR_SHAPES_AXES_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "ir/attributes.h"

namespace smelt {

// An axis that may count from the end, from 0 up.
absl::StatusOr<int64_t> WrapAxis(int64_t axis, int rank);

// The axes from `first` up to, but not including, `end`.
Axes AxisRange(int64_t first, int64_t end);

bool Contains(const Axes& axes, int64_t axis);

// The axes of a tensor of this rank that are not in `axes`.
Axes OtherAxes(const Axes& axes, int rank);

// The sizes of `axes`, in their order.
Shape SizesOf(const Shape& shape, const Axes& axes);

// What reducing `axes` leaves of `shape`.
Shape ReducedShape(const Shape& shape, const Axes& axes, bool keep_dims);

// `shape` with ones before it, as broadcasting sees it.
Shape PadToRank(const Shape& shape, int rank);

Axes InversePermutation(const Axes& perm);

}  // namespace smelt

#endif  // SMELT_IR_SHAPES_AXES_H_
