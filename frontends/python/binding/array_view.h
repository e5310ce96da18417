#ifndef SMELT_FRONTENDS_PYTHON_BINDING_ARRAY_VIEW_H_
#define SMELT_FRONTENDS_PYTHON_BINDING_ARRAY_VIEW_H_

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <array>
#include <cstdint>
#include <optional>

#include "frontends/python/binding/buffer_protocol.h"
#include "frontends/python/binding/errors.h"
#include "smelt/smelt.h"

namespace smelt::python {

// The memory of a Python array, which stays in place while this lives. It copies no element.
class ArrayView {
 public:
  enum class Access : uint8_t { kRead, kWrite };
  // The CUDA stream that will use an array in a GPU's memory, as DLPack numbers it.
  using Stream = std::optional<intptr_t>;

  // Leaves the large members unset, as a call makes one for each argument.
  ArrayView() { buffer_.obj = nullptr; }
  ArrayView(const ArrayView&) = delete;
  ArrayView& operator=(const ArrayView&) = delete;
  ~ArrayView() { PyBuffer_Release(&buffer_); }

  // Each may be called until one succeeds. This one gives false unless the value shares elements of
  // one of smelt's dtypes, by the buffer protocol or DLPack.
  bool TryOpen(nb::handle value, Access access, Stream stream);
  // For a NumPy array whose dtype is known. The buffer protocol has no word for bf16.
  void OpenAs(nb::handle array, smelt_dtype dtype, Access access);

  const smelt_tensor& tensor() const { return tensor_; }
  // Managed memory belongs to no one GPU, and DLPack gives it the number 0.
  smelt_tensor tensor_for(int32_t gpu) const {
    smelt_tensor tensor = tensor_;
    if (tensor.device.type == SMELT_DEVICE_CUDA &&
        shared_.device_type() == nb::device::cuda_managed::value)
      tensor.device.index = gpu;
    return tensor;
  }
  int64_t element_bytes() const {
    return buffer_.obj != nullptr ? buffer_.itemsize : static_cast<int64_t>(shared_.itemsize());
  }

 private:
  bool TryOpenBuffer(nb::handle value, Access access);
  bool TryOpenDlpack(nb::handle value, Access access, Stream stream);
  void DescribeBuffer(smelt_dtype dtype);

  smelt_tensor tensor_;
  Py_buffer buffer_;
  nb::ndarray<nb::ro> shared_;
  std::array<int64_t, SMELT_MAX_RANK> strides_;
};

// Opens any value. One that cannot be shared goes through the package's `as_array`, and Python's
// numbers and lists get the dtype `wanted`, if that is not 0.
void Open(ArrayView& view, nb::handle value, ArrayView::Access access, smelt_dtype wanted = 0,
          ArrayView::Stream stream = std::nullopt);

nb::dlpack::dtype DlpackDType(smelt_dtype dtype);

// The package's helpers for dtypes.
nb::module_ DTypesModule();

}  // namespace smelt::python

#endif  // SMELT_FRONTENDS_PYTHON_BINDING_ARRAY_VIEW_H_
