#include "frontends/python/binding/aligned_arrays.h"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace smelt::python {
namespace {

constexpr size_t kLine = 64;

// It stands just before the elements, in a larger block from NumPy's own allocator. That one knows
// when to ask for huge pages.
struct Header {
  void* block;
  size_t bytes;
};
constexpr size_t kSpareBytes = sizeof(Header) + kLine;

const PyDataMemAllocator& Underlying(void* context) {
  return static_cast<PyDataMem_Handler*>(context)->allocator;
}

void* AlignedWithin(void* block, size_t bytes) {
  if (block == nullptr) return nullptr;
  auto* data = static_cast<std::byte*>(block) + sizeof(Header);
  data += (kLine - (reinterpret_cast<uintptr_t>(data) % kLine)) % kLine;
  reinterpret_cast<Header*>(data)[-1] = {block, bytes};
  return data;
}

void* Allocate(void* context, size_t bytes) {
  const PyDataMemAllocator& numpy = Underlying(context);
  return AlignedWithin(numpy.malloc(numpy.ctx, bytes + kSpareBytes), bytes);
}

void* AllocateZeros(void* context, size_t count, size_t size) {
  void* data = Allocate(context, count * size);
  return data != nullptr ? std::memset(data, 0, count * size) : nullptr;
}

void Free(void* context, void* data, size_t /*bytes*/) {
  if (data == nullptr) return;
  const Header header = static_cast<Header*>(data)[-1];
  const PyDataMemAllocator& numpy = Underlying(context);
  numpy.free(numpy.ctx, header.block, header.bytes + kSpareBytes);
}

void* Reallocate(void* context, void* data, size_t bytes) {
  void* moved = Allocate(context, bytes);
  if (moved == nullptr || data == nullptr) return moved;
  std::memcpy(moved, data, std::min(bytes, static_cast<Header*>(data)[-1].bytes));
  Free(context, data, 0);
  return moved;
}

// Arrays refer to it until the process ends.
PyObject* MakeHandler() {
  if (PyArray_ImportNumPyAPI() < 0) throw nanobind::python_error();
  constexpr const char* kCapsuleName = "mem_handler";
  static PyDataMem_Handler handler = {"smelt_aligned",
                                      1,
                                      {PyCapsule_GetPointer(PyDataMem_DefaultHandler, kCapsuleName),
                                       Allocate, AllocateZeros, Reallocate, Free}};
  return nanobind::capsule(&handler, kCapsuleName).release().ptr();
}

}  // namespace

AlignedArrays::AlignedArrays() {
  // The GIL guards it. A static's own lock could deadlock with that.
  static PyObject* handler = nullptr;
  if (handler == nullptr) handler = MakeHandler();
  previous_ = nanobind::steal(PyDataMem_SetHandler(handler));
  if (!previous_.is_valid()) throw nanobind::python_error();
}

AlignedArrays::~AlignedArrays() { Py_XDECREF(PyDataMem_SetHandler(previous_.ptr())); }

}  // namespace smelt::python
