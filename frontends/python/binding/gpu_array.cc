#include "frontends/python/binding/gpu_array.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/vector.h>

#include <bit>
#include <vector>

#include "frontends/python/binding/array_view.h"

namespace smelt::python {
namespace {

nb::object GpuArrayType() { return nb::module_::import_("smelt._devices").attr("GpuArray"); }

smelt_gpu_memory* MemoryIn(nb::handle capsule) {
  return static_cast<smelt_gpu_memory*>(nb::cast<nb::capsule>(capsule).data());
}

}  // namespace

nb::object NewGpuArray(int32_t gpu, const smelt_port& port, nb::handle shape) {
  const auto sizes = nb::cast<std::vector<size_t>>(shape);
  const nb::dlpack::dtype dtype = DlpackDType(port.dtype);
  size_t bytes = dtype.bits / 8;
  for (const size_t size : sizes) {
    if (__builtin_mul_overflow(bytes, size, &bytes)) throw std::bad_alloc();
  }
  smelt_gpu_memory* memory = nullptr;
  CheckWithoutGil([&] { return smelt_gpu_memory_create(gpu, bytes, &memory); });
  const nb::capsule owner(memory, [](void* own) noexcept {
    const nb::gil_scoped_release while_it_waits;
    smelt_gpu_memory_free(static_cast<smelt_gpu_memory*>(own));
  });
  const nb::ndarray<nb::array_api> array(smelt_gpu_memory_data(memory), sizes.size(), sizes.data(),
                                         owner, nullptr, dtype, nb::device::cuda::value, gpu,
                                         port.layout == SMELT_COLUMN_MAJOR ? 'F' : 'C');
  return GpuArrayType()(array, owner, port.dtype, shape);
}

void MarkIfGpuArray(nb::handle value, intptr_t stream) {
  if (!nb::isinstance(value, GpuArrayType())) return;
  Check(smelt_gpu_memory_mark(MemoryIn(value.attr("_memory")), std::bit_cast<void*>(stream)));
}

void DefineGpuArrays(nb::module_& module) {
  module.def("await_gpu_memory", [](nb::handle memory, intptr_t stream) {
    Check(smelt_gpu_memory_await(MemoryIn(memory), std::bit_cast<void*>(stream)));
  });
}

}  // namespace smelt::python
