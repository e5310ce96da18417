#ifndef SMELT_FRONTENDS_REPORT_WORKLOAD_H_
#define SMELT_FRONTENDS_REPORT_WORKLOAD_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "frontends/api/client.h"
#include "frontends/report/compiled.h"
#include "frontends/report/timing.h"
#include "runtime/cuda/gpu.h"

namespace smelt::report {

// Times are in microseconds from one moment before all runs.
struct TaskSpan {
  int thread = 0;
  int kernel = 0;
  int64_t units = 0;
  double begin = 0;
  double end = 0;
};

struct TracedRun {
  double begin = 0;
  double end = 0;
  std::vector<TaskSpan> tasks;
};

// A program with the tensors of a caller who runs it again and again and copies nothing: inputs lie
// in their declared layouts, and an output shares the buffer of the input that it aliases. For a
// GPU's program, they are in its memory.
class Workload {
 public:
  static absl::StatusOr<std::unique_ptr<Workload>> Make(const Compiled& compiled,
                                                        const std::vector<Tensor>& values,
                                                        int threads);

  int threads() const { return context_->context->threads(); }
  // Strides included.
  const SymbolValues& symbols() const { return symbols_; }

  const std::vector<Tensor>& outputs() const { return outputs_; }

  // Times whole runs through the public API. It must not outlive this.
  Sampler MakeSampler() const;
  // One run, kernel after kernel, giving the microseconds of each.
  absl::StatusOr<std::vector<double>> TimeKernels() const;
  absl::StatusOr<std::vector<TracedRun>> Trace(int runs) const;

 private:
  // Without it, values updated in place would drift to infinities, denormals or bad indices.
  absl::Status Reset() const;
  absl::Status MoveToGpu();
  absl::StatusOr<std::vector<TracedRun>> TraceGpu(int runs) const;

  // Null for the CPU.
  std::shared_ptr<const cuda::Gpu> gpu_;
  api::Handle<smelt_context> context_;
  SymbolValues symbols_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
  // The first value of each buffer that is updated in place, and the buffer.
  std::vector<std::pair<Tensor, Tensor>> updated_;
};

}  // namespace smelt::report

#endif  // SMELT_FRONTENDS_REPORT_WORKLOAD_H_
