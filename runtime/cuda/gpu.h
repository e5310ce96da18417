#ifndef SMELT_RUNTIME_CUDA_GPU_H_
#define SMELT_RUNTIME_CUDA_GPU_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/types/tensor.h"
#include "runtime/cuda/driver.h"

namespace smelt::cuda {

// Whether smelt can run on that GPU and, if not, why. It makes no context.
absl::Status CheckGpu(int index);

// Something of the driver's, which is given back when the last copy goes. It keeps its Gpu alive.
using Resource = std::shared_ptr<void>;

struct LoadedKernel {
  Resource module;
  Handle function = nullptr;
};

// One GPU, through the primary context that other libraries in the process use too. Any thread may
// use it.
class Gpu : public std::enable_shared_from_this<Gpu> {
 public:
  static absl::StatusOr<std::shared_ptr<const Gpu>> Open(int index);
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu();

  int index() const { return index_; }
  const Driver& driver() const { return driver_; }

  // Of f32, at its greatest clock rate.
  absl::StatusOr<double> PeakOperationsPerMicrosecond() const;

  // Calls `body` with this GPU's context, and then restores the thread's own.
  absl::Status Use(absl::FunctionRef<absl::Status()> body) const;

  absl::StatusOr<Resource> Allocate(int64_t bytes) const;
  // With the dtype, shape and strides of a dense tensor, and any contents.
  absl::StatusOr<Tensor> AllocateLike(const TensorView& dense) const;
  // Between dense tensors that lie alike, in any memory. It waits for the copy.
  absl::Status CopyNow(const TensorView& from, const TensorView& to) const;
  absl::StatusOr<LoadedKernel> Load(const char* ptx, const char* name) const;
  enum class Timed : uint8_t { kNo, kYes };
  absl::StatusOr<Resource> CreateEvent(Timed timed) const;

  // The rest must be called within Use.

  // A wrong address would fault, and end all of the process's work on the GPU.
  absl::Status CheckOwns(const void* address) const;
  // Whether what goes into the stream is recorded for a CUDA graph, and not run.
  absl::StatusOr<bool> IsCapturing(Handle stream) const;
  // Between any two kinds of memory.
  absl::Status Copy(void* to, const void* from, int64_t bytes, Handle stream) const;
  absl::Status Launch(Handle function, int64_t thread_blocks, int threads, int64_t shared_bytes,
                      absl::Span<int64_t> parameters, Handle stream) const;
  // Calls `enqueue` for 0, 1 and so on, and gives the microseconds of each by the GPU's own clock.
  absl::StatusOr<std::vector<double>> Time(int count, Handle stream,
                                           absl::FunctionRef<absl::Status(int)> enqueue) const;

 private:
  Gpu(const Driver& driver, int index, int device)
      : driver_(driver), index_(index), device_(device) {}

  absl::StatusOr<Resource> Make(absl::FunctionRef<absl::Status(Handle*)> create,
                                const Entry<Handle>& destroy) const;

  const Driver& driver_;
  int index_;
  int device_;
  Handle context_ = nullptr;
};

}  // namespace smelt::cuda

#endif  // SMELT_RUNTIME_CUDA_GPU_H_
