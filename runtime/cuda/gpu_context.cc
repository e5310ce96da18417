#include "runtime/cuda/gpu_context.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "ir/types/status.h"
#include "runtime/cuda/transfers.h"
#include "runtime/run/run_errors.h"
#include "runtime/threads/float_mode.h"

namespace smelt::cuda {
namespace {

constexpr int64_t kMostBlocks = std::numeric_limits<int32_t>::max();
// The failure word holds a call's position above a kernel's status, so the earliest call wins.
constexpr int kCallShift = 32;
constexpr int kRelaxedCapture = 2;
constexpr uint64_t kNoFailure = ~uint64_t{0};

class GpuContext final : public Context {
 public:
  GpuContext(std::shared_ptr<const Program> program, std::shared_ptr<Residence> residence,
             int64_t workspace_limit)
      : Context(std::move(program), /*threads=*/1, workspace_limit),
        residence_(std::move(residence)),
        gpu_(residence_->gpu()),
        driver_(gpu_.driver()),
        transfers_(arguments(), *residence_) {}

  // Its memory and its kernels may go with it.
  ~GpuContext() override { Settle().IgnoreError(); }

  absl::Status Start() {
    SMELT_ASSIGN_OR_RETURN(run_ended_, gpu_.CreateEvent(Gpu::Timed::kNo));
    const auto may_fail = [](const Call& call) { return !call.failures.empty(); };
    if (std::ranges::any_of(program().plan().calls, may_fail)) {
      SMELT_ASSIGN_OR_RETURN(failure_word_, gpu_.Allocate(sizeof(failure_)));
    }
    return absl::OkStatus();
  }

  absl::Status Run(absl::Span<const TensorView> inputs, absl::Span<const TensorView> outputs,
                   const RunOptions& options) override {
    return Around(inputs, outputs, options, [&] {
      for (int call = 0; call < call_count(); ++call) {
        SMELT_RETURN_IF_ERROR(Interrupted(program().signature(), options.interruption.Poll()));
        SMELT_RETURN_IF_ERROR(Enqueue(call, options.stream));
      }
      return absl::OkStatus();
    });
  }

  absl::StatusOr<std::vector<double>> RunTimed(absl::Span<const TensorView> inputs,
                                               absl::Span<const TensorView> outputs) override {
    absl::StatusOr<std::vector<double>> microseconds;
    SMELT_RETURN_IF_ERROR(Around(inputs, outputs, {}, [&] {
      microseconds =
          gpu_.Time(call_count(), nullptr, [&](int call) { return Enqueue(call, nullptr); });
      return microseconds.status();
    }));
    return microseconds;
  }

 private:
  absl::Status SizePlan() override { return plan().Evaluate(symbols(), 1); }

  absl::StatusOr<int64_t> PlanCopies() override {
    SMELT_ASSIGN_OR_RETURN(const int64_t bytes, transfers_.Plan(symbols()));
    if (transfers_.changed_strides()) SMELT_RETURN_IF_ERROR(SizePlan());
    has_workspace_ = bytes > 0 || plan().temp_bytes() > 0;
    return bytes;
  }

  absl::StatusOr<std::shared_ptr<void>> Allocate(int64_t bytes) override {
    SMELT_ASSIGN_OR_RETURN(Resource memory, gpu_.Allocate(bytes));
    own_workspace_ = memory;
    return memory;
  }

  absl::Status Place(std::byte* workspace) override {
    if (has_workspace_) SMELT_RETURN_IF_ERROR(WithContext("workspace", gpu_.CheckOwns(workspace)));
    SMELT_ASSIGN_OR_RETURN(const auto ports, transfers_.Place(workspace + plan().temp_bytes()));
    plan().PlaceBuffers(ports, [&](int index) { return residence_->constant(index); }, workspace);
    functions_.clear();
    for (const Step& step : plan().steps()) {
      Handle& function = functions_.emplace_back();
      if (step.phase == nullptr) continue;
      const char* name = reinterpret_cast<const char*>(&program().plan().code[step.phase->entry]);
      SMELT_ASSIGN_OR_RETURN(function, residence_->Function(name, name + std::strlen(name) + 1));
    }
    return absl::OkStatus();
  }

  absl::Status Settle() override {
    if (!std::exchange(is_under_way_, false)) return absl::OkStatus();
    return gpu_.Use([&] { return driver_.wait_for_event(run_ended_.get()); });
  }

  // Does all of a run but to launch its calls.
  absl::Status Around(absl::Span<const TensorView> inputs, absl::Span<const TensorView> outputs,
                      const RunOptions& options, absl::FunctionRef<absl::Status()> launch) {
    const DefaultFloatMode float_mode;
    return gpu_.Use([&] {
      SMELT_ASSIGN_OR_RETURN(const bool is_capturing, gpu_.IsCapturing(options.stream));
      if (is_capturing) return Capture(inputs, outputs, options, launch);
      SMELT_RETURN_IF_ERROR(Prepare(inputs, outputs, options.workspace));
      absl::Status status = Begin(options.stream);
      if (status.ok()) status = launch();
      if (status.ok()) status = End(options.stream);
      if (status.ok() && options.is_asynchronous && !failure_word_ && !transfers_.touches_host()) {
        status = driver_.record_event(run_ended_.get(), options.stream);
        if (status.ok()) is_under_way_ = true;
        if (status.ok()) return status;
      }
      // Even after an error, nothing may still be using the caller's memory.
      status.Update(driver_.wait_for_stream(options.stream));
      SMELT_RETURN_IF_ERROR(status);
      is_under_way_ = false;
      transfers_.Finish();
      return Failure();
    });
  }

  // A CUDA graph may depend on nothing from outside its capture, and nothing may wait for what is
  // captured. So its launches are not ordered with the context's other runs.
  absl::Status Capture(absl::Span<const TensorView> inputs, absl::Span<const TensorView> outputs,
                       const RunOptions& options, absl::FunctionRef<absl::Status()> launch) {
    const auto refuse = [&](absl::string_view reason) {
      return WithSource(program().signature(),
                        absl::FailedPreconditionError(absl::StrCat(
                            "the run cannot be captured in a CUDA graph, because ", reason)));
    };
    if (!options.is_asynchronous) return refuse("it is not asynchronous");
    if (failure_word_) return refuse("it checks indices, and would have to wait for the verdict");
    // Only this mode allows allocating during a capture.
    int mode = kRelaxedCapture;
    SMELT_RETURN_IF_ERROR(driver_.swap_capture_mode(&mode));
    absl::Status status;
    {
      const absl::Cleanup restore = [&] { status.Update(driver_.swap_capture_mode(&mode)); };
      status = Prepare(inputs, outputs, options.workspace);
    }
    SMELT_RETURN_IF_ERROR(status);
    if (transfers_.touches_host()) return refuse("a tensor is in the host's memory");
    captured_workspaces_.insert(own_workspace_.lock());
    SMELT_RETURN_IF_ERROR(transfers_.CopyIn(options.stream));
    SMELT_RETURN_IF_ERROR(launch());
    return End(options.stream);
  }

  absl::Status Begin(Handle stream) {
    // The run before may be in another stream, with the same workspace.
    if (is_under_way_) SMELT_RETURN_IF_ERROR(driver_.make_stream_wait(stream, run_ended_.get(), 0));
    if (failure_word_)
      SMELT_RETURN_IF_ERROR(driver_.fill(failure_word_.get(), 0xff, sizeof(failure_), stream));
    return transfers_.CopyIn(stream);
  }

  absl::Status End(Handle stream) {
    SMELT_RETURN_IF_ERROR(transfers_.CopyOut(stream));
    if (!failure_word_) return absl::OkStatus();
    return gpu_.Copy(&failure_, failure_word_.get(), sizeof(failure_), stream);
  }

  absl::Status Enqueue(int call, Handle stream) {
    for (int index = plan().first_step(call); index < plan().first_step(call + 1); ++index) {
      const Step& step = plan().steps()[index];
      if (step.phase == nullptr) continue;
      const Phase& phase = *step.phase;
      parameters_.resize(kFixedGpuParameters);
      parameters_[kFailureWord] = std::bit_cast<int64_t>(failure_word_.get());
      parameters_[kFailureBase] = int64_t{call} << kCallShift;
      for (size_t i = 0; i < phase.buffers.size(); ++i)
        parameters_.push_back(std::bit_cast<int64_t>(step.buffers[i]));
      parameters_.insert(parameters_.end(), step.sizes, step.sizes + phase.sizes.size());
      for (int64_t first = 0; first < step.units; first += kMostBlocks) {
        parameters_[kUnitOfFirstBlock] = first;
        SMELT_RETURN_IF_ERROR(gpu_.Launch(
            functions_[index], std::min(step.units - first, kMostBlocks), phase.block_threads,
            *phase.scratch_bytes.constant(), absl::MakeSpan(parameters_), stream));
      }
    }
    return absl::OkStatus();
  }

  absl::Status Failure() const {
    if (failure_ == kNoFailure) return absl::OkStatus();
    return KernelFailure(program().plan(), static_cast<int>(failure_ >> kCallShift),
                         static_cast<int32_t>(failure_));
  }

  std::shared_ptr<Residence> residence_;
  const Gpu& gpu_;
  const Driver& driver_;
  Transfers transfers_;
  bool has_workspace_ = false;
  std::weak_ptr<void> own_workspace_;
  // A CUDA graph keeps their addresses, so a larger run must not free them.
  std::set<Resource> captured_workspaces_;
  // Alongside the plan's steps.
  std::vector<Handle> functions_;
  std::vector<int64_t> parameters_;
  // Null if no kernel can fail.
  Resource failure_word_;
  uint64_t failure_ = kNoFailure;
  // Whether a run has returned before its end, which the event then marks.
  bool is_under_way_ = false;
  Resource run_ended_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Context>> MakeGpuContext(std::shared_ptr<const Program> program,
                                                        const ContextOptions& options) {
  absl::StatusOr<std::shared_ptr<Residence>> residence = program->ResidenceOn(options.gpu);
  SMELT_RETURN_IF_ERROR(WithSource(program->signature(), residence.status()));
  auto context = std::make_unique<GpuContext>(std::move(program), *std::move(residence),
                                              options.workspace_limit);
  SMELT_RETURN_IF_ERROR(context->Start());
  return context;
}

}  // namespace smelt::cuda
