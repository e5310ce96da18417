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
  // Null until it is first marked.
  smelt::cuda::Resource marked;
};

namespace smelt::api {
namespace {

// An event cannot cross the edge of a capture.
smelt_status* OutsideCapture(const smelt_gpu_memory* memory, void* stream,
                             absl::FunctionRef<absl::Status()> body) {
  return Guarded([&] {
    SMELT_RETURN_IF_ERROR(Require(memory, "memory"));
    return memory->gpu->Use([&] {
      SMELT_ASSIGN_OR_RETURN(const bool is_capturing, memory->gpu->IsCapturing(stream));
      return is_capturing ? absl::OkStatus() : body();
    });
  });
}

}  // namespace
}  // namespace smelt::api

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

smelt_status* smelt_gpu_memory_mark(smelt_gpu_memory* memory, void* stream) {
  return smelt::api::OutsideCapture(memory, stream, [&] {
    if (!memory->marked) {
      SMELT_ASSIGN_OR_RETURN(memory->marked,
                             memory->gpu->CreateEvent(smelt::cuda::Gpu::Timed::kNo));
    }
    return memory->gpu->driver().record_event(memory->marked.get(), stream);
  });
}

smelt_status* smelt_gpu_memory_await(smelt_gpu_memory* memory, void* stream) {
  return smelt::api::OutsideCapture(memory, stream, [&] {
    if (!memory->marked) return absl::OkStatus();
    return memory->gpu->driver().make_stream_wait(stream, memory->marked.get(), 0);
  });
}

void smelt_gpu_memory_free(smelt_gpu_memory* memory) { delete memory; }
