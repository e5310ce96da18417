#include "runtime/cuda/residence.h"

#include "ir/types/status.h"

namespace smelt::cuda {

absl::StatusOr<std::shared_ptr<Residence>> Residence::Create(const Plan& plan, int gpu) {
  auto residence = std::make_shared<Residence>();
  SMELT_ASSIGN_OR_RETURN(residence->gpu_, Gpu::Open(gpu));
  if (plan.constants.empty()) return residence;

  const auto bytes_of = [](const Tensor& tensor) { return tensor.size() * ByteSize(tensor.dtype); };
  std::vector<int64_t> offsets = {0};
  for (const Tensor& constant : plan.constants) {
    const int64_t end = offsets.back() + bytes_of(constant);
    offsets.push_back(end + (-end & (kCacheLine - 1)));
  }
  const Gpu& device = residence->gpu();
  SMELT_ASSIGN_OR_RETURN(residence->memory_, device.Allocate(offsets.back()));
  SMELT_RETURN_IF_ERROR(device.Use([&] {
    for (size_t i = 0; i < plan.constants.size(); ++i) {
      residence->constants_.push_back(static_cast<std::byte*>(residence->memory_.get()) +
                                      offsets[i]);
      SMELT_RETURN_IF_ERROR(device.Copy(residence->constants_.back(), plan.constants[i].data,
                                        bytes_of(plan.constants[i]), nullptr));
    }
    // Runs may use any stream.
    return device.driver().wait_for_stream(nullptr);
  }));
  return residence;
}

absl::StatusOr<Handle> Residence::Function(const char* name, const char* ptx) {
  const std::scoped_lock lock(mutex_);
  LoadedKernel& kernel = kernels_[ptx];
  if (kernel.function == nullptr) {
    SMELT_ASSIGN_OR_RETURN(kernel, gpu_->Load(ptx, name));
  }
  return kernel.function;
}

}  // namespace smelt::cuda
