// The C API's devices.

#include <limits>
#include <memory>

#include "runtime/api/boundary.h"
#include "runtime/api/tensors.h"
#include "runtime/cuda/gpu.h"

struct smelt_gpu_memory {  // NOLINT(readability-identifier-naming)
  // Its user may have work in any stream, and the driver does not promise to wait for that.
  ~smelt_gpu_memory() {
    if (block) gpu->Use([&] { return gpu->driver().wait_for_all(); }).IgnoreError();
  }

  std::shared_ptr<const smelt::cuda::Gpu> gpu;
  smelt::cuda::Resource block;
};

smelt_status* smelt_device_check(smelt_device device) {
  return smelt::api::Guarded([&] {
    SMELT_ASSIGN_OR_RETURN(const std::optional<int> gpu, smelt::api::GpuFromC(device));
    return gpu ? smelt::cuda::CheckGpu(*gpu) : absl::OkStatus();
  });
}

smelt_status* smelt_gpu_memory_create(int32_t gpu, size_t size, smelt_gpu_memory** memory) {
  using Made = absl::StatusOr<std::unique_ptr<smelt_gpu_memory>>;
  return smelt::api::GuardedCreate(memory, [&]() -> Made {
    auto made = std::make_unique<smelt_gpu_memory>();
    SMELT_ASSIGN_OR_RETURN(made->gpu, smelt::cuda::Gpu::Open(gpu));
    SMELT_ASSIGN_OR_RETURN(made->block, made->gpu->Allocate(std::min<size_t>(
                                            size, std::numeric_limits<int64_t>::max())));
    return made;
  });
}

void* smelt_gpu_memory_data(const smelt_gpu_memory* memory) {
  return memory != nullptr ? memory->block.get() : nullptr;
}

void smelt_gpu_memory_free(smelt_gpu_memory* memory) { delete memory; }
