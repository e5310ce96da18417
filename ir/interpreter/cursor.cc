#include "ir/interpreter/cursor.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace smelt {

std::string IndexText(const Extents& shape, int64_t position) {
  Extents index = shape;
  for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis])
    index[axis] = position % shape[axis];
  return absl::StrCat("[", absl::StrJoin(index, ","), "]");
}

Tensor BroadcastView(const Tensor& tensor, const Extents& shape) {
  Tensor view = tensor;
  view.shape = shape;
  view.strides.assign(shape.size(), 0);
  const int added = view.rank() - tensor.rank();
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    if (tensor.shape[axis] != 1) view.strides[added + axis] = tensor.strides[axis];
  }
  return view;
}

Tensor TransposedView(const Tensor& tensor, const Axes& perm) {
  Tensor view = tensor;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    view.shape[axis] = tensor.shape[perm[axis]];
    view.strides[axis] = tensor.strides[perm[axis]];
  }
  return view;
}

Tensor SlicedView(const Tensor& tensor, int64_t axis, int64_t start, int64_t length, int64_t step) {
  Tensor view = tensor;
  view.shape[axis] = length;
  if (view.size() == 0) return view;
  view.data += start * tensor.strides[axis];
  if (length > 1) view.strides[axis] *= step;
  return view;
}

}  // namespace smelt
