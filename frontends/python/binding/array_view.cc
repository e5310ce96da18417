#include "frontends/python/binding/array_view.h"

#include <bit>
#include <cstring>
#include <optional>

namespace smelt::python {
namespace {

using Code = nb::dlpack::dtype_code;

std::optional<smelt_dtype> DTypeOf(Code code, size_t bytes) {
  if (!std::has_single_bit(bytes)) return std::nullopt;
  const int doublings = std::countr_zero(bytes);
  if (code == Code::Bool && bytes == 1) return SMELT_BOOL;
  if (code == Code::Int && bytes <= 8) return SMELT_I8 + doublings;
  if (code == Code::UInt && bytes <= 8) return SMELT_U8 + doublings;
  if (code == Code::Bfloat && bytes == 2) return SMELT_BF16;
  if (code == Code::Float && bytes == 2) return SMELT_F16;
  if (code == Code::Float && (bytes == 4 || bytes == 8)) return bytes == 4 ? SMELT_F32 : SMELT_F64;
  if (code == Code::Complex && (bytes == 8 || bytes == 16))
    return bytes == 8 ? SMELT_C64 : SMELT_C128;
  return std::nullopt;
}

// The format is that of Python's struct module.
std::optional<smelt_dtype> DTypeOf(const Py_buffer& buffer) {
  const char* format = buffer.format != nullptr ? buffer.format : "B";
  const char letter = format[std::strspn(format, "@=<")];
  if (letter == '?') return DTypeOf(Code::Bool, buffer.itemsize);
  if (letter == 'Z') return DTypeOf(Code::Complex, buffer.itemsize);
  if (letter == '\0') return std::nullopt;
  if (std::strchr("efd", letter) != nullptr) return DTypeOf(Code::Float, buffer.itemsize);
  if (std::strchr("bhilq", letter) != nullptr) return DTypeOf(Code::Int, buffer.itemsize);
  if (std::strchr("BHILQ", letter) != nullptr) return DTypeOf(Code::UInt, buffer.itemsize);
  return std::nullopt;
}

int FlagsFor(ArrayView::Access access) {
  return PyBUF_STRIDES | (access == ArrayView::Access::kWrite ? PyBUF_WRITABLE : 0);
}

bool IsGpu(int device_type) {
  return device_type == nb::device::cuda::value || device_type == nb::device::cuda_managed::value;
}

bool IsOnGpu(nb::handle value) {
  return nb::hasattr(value, "__dlpack_device__") &&
         IsGpu(nb::cast<int>(nb::int_(value.attr("__dlpack_device__")()[0])));
}

// Asking here lets the owner's own refusal reach the caller.
nb::object AskForCapsule(nb::handle value, ArrayView::Stream stream) {
  const nb::dict options;
  // Given a stream, the owner makes it wait until the array is ready.
  if (stream && IsOnGpu(value)) options["stream"] = *stream;
  try {
    // Only from version 1 on can an owner give an array that is read-only.
    return value.attr("__dlpack__")(nb::arg("max_version") = nb::make_tuple(1, 0), **options);
  } catch (const nb::python_error& error) {
    // The standard's way to meet an owner that is older.
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return value.attr("__dlpack__")(**options);
}

bool IsPlainArray(nb::handle value) {
  // The GIL guards it. A static's own lock could deadlock with that.
  static PyObject* type = nullptr;
  if (type == nullptr)
    type = nb::object(nb::module_::import_("numpy").attr("ndarray")).release().ptr();
  return value.type().ptr() == type;
}

}  // namespace

nb::dlpack::dtype DlpackDType(smelt_dtype dtype) {
  for (const Code code :
       {Code::Bool, Code::Int, Code::UInt, Code::Bfloat, Code::Float, Code::Complex}) {
    for (const int bytes : {1, 2, 4, 8, 16}) {
      if (DTypeOf(code, bytes) == dtype)
        return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * bytes), 1};
    }
  }
  throw nb::value_error("an unknown dtype");
}

bool ArrayView::TryOpen(nb::handle value, Access access, Stream stream) {
  // DLPack cannot always say that memory is read-only, so a refusal by the other protocol is final.
  if (PyObject_CheckBuffer(value.ptr()) != 0)
    return TryOpenBuffer(value, access) || (IsOnGpu(value) && TryOpenDlpack(value, access, stream));
  return nb::hasattr(value, "__dlpack__") && TryOpenDlpack(value, access, stream);
}

void ArrayView::OpenAs(nb::handle array, smelt_dtype dtype, Access access) {
  if (PyObject_GetBuffer(array.ptr(), &buffer_, FlagsFor(access)) != 0) throw nb::python_error();
  DescribeBuffer(dtype);
}

bool ArrayView::TryOpenBuffer(nb::handle value, Access access) {
  if (PyObject_GetBuffer(value.ptr(), &buffer_, FlagsFor(access) | PyBUF_FORMAT) != 0) {
    PyErr_Clear();
    buffer_.obj = nullptr;
    return false;
  }
  const std::optional<smelt_dtype> dtype = DTypeOf(buffer_);
  if (dtype) {
    DescribeBuffer(*dtype);
  } else {
    PyBuffer_Release(&buffer_);
  }
  return dtype.has_value();
}

bool ArrayView::TryOpenDlpack(nb::handle value, Access access, Stream stream) {
  const nb::object capsule = AskForCapsule(value, stream);
  if (access == Access::kWrite) {
    nb::ndarray<> writable;
    if (!nb::try_cast(capsule, writable, /*convert=*/false))
      throw nb::type_error("`out` must hold arrays that can be written; found a read-only one");
    shared_ = nb::ndarray<nb::ro>(writable);
  } else if (!nb::try_cast(capsule, shared_, /*convert=*/false)) {
    return false;
  }
  const bool is_on_gpu = IsGpu(shared_.device_type());
  if (!is_on_gpu && shared_.device_type() != nb::device::cpu::value &&
      shared_.device_type() != nb::device::cuda_host::value)
    throw nb::value_error("the array is in neither the CPU's memory nor a CUDA GPU's");
  const std::optional<smelt_dtype> dtype =
      DTypeOf(static_cast<Code>(shared_.dtype().code), shared_.itemsize());
  if (!dtype || shared_.dtype().lanes != 1 || shared_.ndim() > strides_.size()) return false;
  for (size_t axis = 0; axis < shared_.ndim(); ++axis)
    strides_[axis] = shared_.stride(axis) * static_cast<int64_t>(shared_.itemsize());
  tensor_ = {.struct_size = sizeof(tensor_),
             .data = const_cast<void*>(shared_.data()),
             .dtype = *dtype,
             .rank = static_cast<int32_t>(shared_.ndim()),
             .shape = shared_.shape_ptr(),
             .strides = strides_.data()};
  if (is_on_gpu) tensor_.device = {SMELT_DEVICE_CUDA, shared_.device_id()};
  return true;
}

void ArrayView::DescribeBuffer(smelt_dtype dtype) {
  tensor_ = {.struct_size = sizeof(tensor_),
             .data = buffer_.buf,
             .dtype = dtype,
             .rank = buffer_.ndim,
             .shape = buffer_.shape,
             .strides = buffer_.strides};
}

void Open(ArrayView& view, nb::handle value, ArrayView::Access access, smelt_dtype wanted,
          ArrayView::Stream stream) {
  // That is a call into Python, which a plain array is spared.
  nb::object readable;
  if (!IsPlainArray(value))
    value = readable =
        DTypesModule().attr("as_readable")(value, access == ArrayView::Access::kWrite);
  if (view.TryOpen(value, access, stream)) return;
  const nb::object converted =
      DTypesModule().attr("as_array")(value, wanted, access == ArrayView::Access::kWrite);
  view.OpenAs(converted[0], nb::cast<smelt_dtype>(converted[1]), access);
}

nb::module_ DTypesModule() { return nb::module_::import_("smelt._dtypes"); }

}  // namespace smelt::python
