#include "frontends/report/workload.h"

#include <functional>
#include <map>

#include "frontends/npy/npy.h"
#include "ir/types/status.h"
#include "runtime/stopwatch.h"

namespace smelt::report {
namespace {

class TaskRecorder final : public TaskObserver {
 public:
  explicit TaskRecorder(int threads) : lanes_(threads) {}

  double now() const { return stopwatch_.microseconds(); }

  void Begin(int seat) noexcept override { lanes_[seat].begin = now(); }
  void End(int seat, int call, int64_t units) noexcept override {
    lanes_[seat].tasks.push_back({seat, call, units, lanes_[seat].begin, now()});
  }

  // The lanes keep their room, so later runs allocate nothing.
  std::vector<TaskSpan> Take() {
    std::vector<TaskSpan> tasks;
    for (Lane& lane : lanes_) {
      tasks.insert(tasks.end(), lane.tasks.begin(), lane.tasks.end());
      lane.tasks.clear();
    }
    return tasks;
  }

 private:
  struct alignas(kCacheLine) Lane {
    double begin = 0;
    std::vector<TaskSpan> tasks;
  };

  Stopwatch stopwatch_;
  std::vector<Lane> lanes_;
};

// A dense copy that lies as a large block from malloc or NumPy does: 16 bytes into a cache line.
absl::StatusOr<Tensor> OrdinaryCopy(const TensorView& view, Layout layout) {
  constexpr int64_t kOffset = 16;
  Tensor copy = {{view.dtype, view.shape, DenseStrides(view.dtype, view.shape, layout)}};
  SMELT_ASSIGN_OR_RETURN(copy.owner, AllocateBytes(kOffset + (view.size() * ByteSize(view.dtype))));
  copy.data = static_cast<std::byte*>(copy.owner.get()) + kOffset;
  CopyElements(view, copy);
  return copy;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Workload>> Workload::Make(const Compiled& compiled,
                                                         const std::vector<Tensor>& values,
                                                         int threads) {
  const Signature& signature = compiled.program().signature();
  auto made = std::make_unique<Workload>();
  SMELT_ASSIGN_OR_RETURN(made->context_, api::CreateContext(compiled.handle.get(), threads));
  SMELT_ASSIGN_OR_RETURN(made->outputs_, compiled.program().AllocateOutputs(ViewsOf(values)));
  for (size_t i = 0; i < values.size(); ++i) {
    const Layout layout = signature.inputs[i].layout;
    SMELT_ASSIGN_OR_RETURN(made->inputs_.emplace_back(), layout == Layout::kStrided
                                                             ? values[i]
                                                             : OrdinaryCopy(values[i], layout));
  }
  for (size_t i = 0; i < signature.outputs.size(); ++i) {
    SMELT_ASSIGN_OR_RETURN(made->outputs_[i],
                           OrdinaryCopy(made->outputs_[i], signature.outputs[i].layout));
    const std::optional<int> alias = signature.outputs[i].alias;
    const Tensor& output = made->outputs_[i];
    if (!alias || !output.HasLayout(signature.inputs[*alias].layout)) continue;
    made->updated_.emplace_back(std::exchange(made->inputs_[*alias], output), output);
  }
  if (compiled.program().plan().device == Device::kCuda) SMELT_RETURN_IF_ERROR(made->MoveToGpu());
  SMELT_RETURN_IF_ERROR(made->symbols_.Bind(signature, ViewsOf(made->inputs_)));
  return made;
}

absl::Status Workload::MoveToGpu() {
  SMELT_ASSIGN_OR_RETURN(gpu_, cuda::Gpu::Open(0));
  // By the host's address, so that tensors which share a buffer still do. The host's stay alive.
  std::map<const std::byte*, std::pair<Tensor, Tensor>> moved;
  const auto move = [&](Tensor& tensor) {
    auto& [dense, copy] = moved[tensor.data];
    if (copy.owner == nullptr || copy.shape != tensor.shape || copy.dtype != tensor.dtype) {
      SMELT_ASSIGN_OR_RETURN(dense, Tensor::WithLayout(tensor, NearestDenseLayout(tensor)));
      SMELT_ASSIGN_OR_RETURN(copy, gpu_->AllocateLike(dense));
      SMELT_RETURN_IF_ERROR(gpu_->CopyNow(dense, copy));
    }
    tensor = copy;
    return absl::OkStatus();
  };
  for (Tensor& input : inputs_) SMELT_RETURN_IF_ERROR(move(input));
  for (Tensor& output : outputs_) SMELT_RETURN_IF_ERROR(move(output));
  for (auto& [original, buffer] : updated_) {
    SMELT_ASSIGN_OR_RETURN(original, Tensor::WithLayout(original, NearestDenseLayout(buffer)));
    SMELT_RETURN_IF_ERROR(move(buffer));
  }
  return absl::OkStatus();
}

absl::Status Workload::Reset() const {
  for (const auto& [original, buffer] : updated_) {
    if (gpu_ == nullptr) {
      CopyElements(original, buffer);
    } else {
      SMELT_RETURN_IF_ERROR(gpu_->CopyNow(original, buffer));
    }
  }
  return absl::OkStatus();
}

Sampler Workload::MakeSampler() const {
  std::function<absl::Status()> reset;
  if (!updated_.empty()) reset = [this] { return Reset(); };
  return Sampler(
      [context = context_.get(), arguments = api::RunArguments(inputs_, outputs_)] {
        return arguments.Run(context);
      },
      reset);
}

absl::StatusOr<std::vector<double>> Workload::TimeKernels() const {
  SMELT_RETURN_IF_ERROR(Reset());
  return context_->context->RunTimed(ViewsOf(inputs_), ViewsOf(outputs_));
}

// Its kernels follow each other, so their times place them.
absl::StatusOr<std::vector<TracedRun>> Workload::TraceGpu(int runs) const {
  std::vector<TracedRun> traced(runs);
  double now = 0;
  for (TracedRun& run : traced) {
    SMELT_ASSIGN_OR_RETURN(const std::vector<double> times, TimeKernels());
    run.begin = now;
    for (int kernel = 0; kernel < std::ssize(times); ++kernel) {
      run.tasks.push_back({.kernel = kernel, .begin = now, .end = now + times[kernel]});
      now += times[kernel];
    }
    run.end = now;
  }
  return traced;
}

absl::StatusOr<std::vector<TracedRun>> Workload::Trace(int runs) const {
  if (gpu_ != nullptr) return TraceGpu(runs);
  const std::vector<TensorView> inputs = ViewsOf(inputs_);
  const std::vector<TensorView> outputs = ViewsOf(outputs_);
  TaskRecorder recorder(threads());
  // One more, to wake the threads.
  std::vector<TracedRun> traced(runs + 1);
  for (TracedRun& run : traced) {
    SMELT_RETURN_IF_ERROR(Reset());
    run.begin = recorder.now();
    SMELT_RETURN_IF_ERROR(context_->context->Run(inputs, outputs, {.observer = &recorder}));
    run.end = recorder.now();
    run.tasks = recorder.Take();
  }
  traced.erase(traced.begin());
  return traced;
}

}  // namespace smelt::report
