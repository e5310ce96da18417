#ifndef SMELT_RUNTIME_CUDA_RESIDENCE_H_
#define SMELT_RUNTIME_CUDA_RESIDENCE_H_

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/cuda/gpu.h"
#include "runtime/plan.h"

namespace smelt::cuda {

// What a program keeps on one GPU, for all of its contexts. Any thread may use it.
class Residence {
 public:
  // Copies the constants there.
  static absl::StatusOr<std::shared_ptr<Residence>> Create(const Plan& plan, int gpu);

  const Gpu& gpu() const { return *gpu_; }
  std::byte* constant(int index) const { return constants_[index]; }

  // The driver compiles a kernel when it is first asked for, so a variant that no run takes costs
  // nothing. The texts must last as long as this does.
  absl::StatusOr<Handle> Function(const char* name, const char* ptx);

 private:
  std::shared_ptr<const Gpu> gpu_;
  Resource memory_;
  std::vector<std::byte*> constants_;
  std::mutex mutex_;
  std::map<const char*, LoadedKernel> kernels_;
};

}  // namespace smelt::cuda

#endif  // SMELT_RUNTIME_CUDA_RESIDENCE_H_
