#include "ir/tolerance/dense.h"

#include <algorithm>
#include <memory>

#include "ir/interpreter/cursor.h"

namespace smelt::fast {

Tensor Blank(const Extents& shape) {
  Tensor tensor = {{DType::kF64, shape, DenseStrides(DType::kF64, shape)}};
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): nothing else leaves its elements unset.
  const auto elements = std::make_shared_for_overwrite<double[]>(tensor.size());
  tensor.data = reinterpret_cast<std::byte*>(elements.get());
  tensor.owner = elements;
  return tensor;
}

Tensor Dense(const Tensor& tensor) {
  if (tensor.dtype == DType::kF64 && tensor.HasLayout(Layout::kRowMajor)) return tensor;
  Tensor dense = Blank(tensor.shape);
  if (tensor.dtype == DType::kF64) {
    CopyElements(tensor, dense);
    return dense;
  }
  const Tensor in_order = Tensor::WithLayout(tensor, Layout::kRowMajor).value();
  const int64_t size = tensor.size();
  if (tensor.dtype == DType::kF32) {
    std::copy_n(reinterpret_cast<const float*>(in_order.data), size, Elements(dense));
    return dense;
  }
  const int bytes = ByteSize(tensor.dtype);
  for (int64_t i = 0; i < size; ++i)
    Elements(dense)[i] = ToDouble(LoadScalar(tensor.dtype, in_order.data + (i * bytes)));
  return dense;
}

Reference Exact(const Tensor& tensor) {
  Tensor once = tensor;
  for (int axis = 0; axis < once.rank(); ++axis) {
    if (once.strides[axis] == 0) once.shape[axis] = std::min<int64_t>(once.shape[axis], 1);
  }
  return {BroadcastView(Dense(once), tensor.shape), Tensor::Filled(DType::kF64, tensor.shape, 0.0)};
}

}  // namespace smelt::fast
