#include "frontends/python/binding/aligned_arrays.h"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "frontends/python/binding/spare_blocks.h"

namespace smelt::python {
namespace {

constexpr size_t kLine = 64;
constexpr size_t kPage = 4096;
constexpr size_t kLeastPagedBytes = size_t{1} << 20;

// An array's elements lie in a larger block, whose description stands just before them.
struct Margin {
  size_t least;
  size_t alignment;

  size_t most() const { return least + alignment; }
};

// A CPU compares only the low bits of a load's address with those of earlier stores. So a result
// that starts a few cache lines further into its page than an input makes each load wait, and
// malloc would place large arrays just so.
Margin MarginOf(size_t bytes) {
  return bytes < kLeastPagedBytes ? Margin{sizeof(Block), kLine} : Margin{kPage / 4, kPage};
}

Block& BlockOf(void* data) { return static_cast<Block*>(data)[-1]; }

// Blocks come from NumPy's own allocator, which knows when to ask for huge pages.
const PyDataMemAllocator* numpy_allocator = nullptr;

// The GIL guards them.
constinit SpareBlocks spare_blocks([](const Block& block) {
  numpy_allocator->free(numpy_allocator->ctx, block.memory, block.bytes);
});

void* Allocate(void* /*context*/, size_t bytes) {
  const Margin margin = MarginOf(bytes);
  Block block = {spare_blocks.Take(bytes + margin.most()), bytes + margin.most()};
  if (block.memory == nullptr)
    block.memory = numpy_allocator->malloc(numpy_allocator->ctx, block.bytes);
  if (block.memory == nullptr) return nullptr;
  auto* data = static_cast<std::byte*>(block.memory) + margin.least;
  data += -reinterpret_cast<uintptr_t>(data) % margin.alignment;
  BlockOf(data) = block;
  return data;
}

void* AllocateZeros(void* context, size_t count, size_t size) {
  void* data = Allocate(context, count * size);
  return data != nullptr ? std::memset(data, 0, count * size) : nullptr;
}

void Free(void* /*context*/, void* data, size_t /*bytes*/) {
  // A copy, because it lies in the memory that may be freed.
  if (data != nullptr) spare_blocks.Drop(Block(BlockOf(data)));
}

void* Reallocate(void* context, void* data, size_t bytes) {
  void* moved = Allocate(context, bytes);
  if (moved == nullptr || data == nullptr) return moved;
  const Block& block = BlockOf(data);
  const size_t before = static_cast<std::byte*>(data) - static_cast<std::byte*>(block.memory);
  std::memcpy(moved, data, std::min(bytes, block.bytes - before));
  Free(context, data, 0);
  return moved;
}

// Arrays refer to it until the process ends.
PyObject* MakeHandler() {
  if (PyArray_ImportNumPyAPI() < 0) throw nanobind::python_error();
  constexpr const char* kCapsuleName = "mem_handler";
  numpy_allocator =
      &static_cast<PyDataMem_Handler*>(PyCapsule_GetPointer(PyDataMem_DefaultHandler, kCapsuleName))
           ->allocator;
  static PyDataMem_Handler handler = {
      "smelt_aligned", 1, {nullptr, Allocate, AllocateZeros, Reallocate, Free}};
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

void FreeSpareMemory() { spare_blocks.Clear(); }

}  // namespace smelt::python
