#ifndef SMELT_RUNTIME_CONTEXT_H_
#define SMELT_RUNTIME_CONTEXT_H_

#include <limits>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/program.h"
#include "runtime/run/arguments.h"
#include "runtime/run/interruption.h"
#include "runtime/run/sized_plan.h"
#include "runtime/threads/task_observer.h"
#include "runtime/threads/thread_count.h"
#include "runtime/threads/thread_pool.h"

namespace smelt {

struct ContextOptions {
  // The caller's thread included. 0 means DefaultThreadCount().
  int threads = 0;
  // It must outlive the context. Null means SharedThreadPool().
  ThreadPool* pool = nullptr;
  // The most that WorkspaceBytes may be for a run.
  int64_t workspace_limit = std::numeric_limits<int64_t>::max();
  // For a GPU's program: which one, as CUDA numbers them.
  int gpu = 0;
};

struct RunOptions {
  // With null data, the context uses memory of its own.
  absl::Span<std::byte> workspace;
  Interruption interruption;
  TaskObserver* observer = nullptr;
  // For a GPU's program, whose workspace is that GPU's memory: a CUstream, and whether the run may
  // return before the GPU has done it.
  void* stream = nullptr;
  bool is_asynchronous = false;
};

// The working memory of one run at a time. Each thread that runs a program needs its own.
class Context {
 public:
  // Fails if this CPU lacks a feature that the code needs, or there is no GPU for it.
  static absl::StatusOr<std::unique_ptr<Context>> Create(std::shared_ptr<const Program> program,
                                                         const ContextOptions& options = {});
  virtual ~Context() = default;

  // Tensors are in the signature's order. One in another layout than was declared may go through a
  // copy. An output may overlap nothing but the input that it aliases, and that one only exactly.
  // A run allocates only if it needs more memory than any before it. After a failure the outputs
  // hold no defined values, and the context can run again.
  virtual absl::Status Run(absl::Span<const TensorView> inputs,
                           absl::Span<const TensorView> outputs,
                           const RunOptions& options = {}) = 0;

  // The same, one call after another, giving the microseconds of each of Plan::calls.
  virtual absl::StatusOr<std::vector<double>> RunTimed(absl::Span<const TensorView> inputs,
                                                       absl::Span<const TensorView> outputs) = 0;

  // These two use no tensor's data. The shape is that of a position in Signature::outputs.
  absl::StatusOr<Extents> OutputShape(absl::Span<const TensorView> inputs, size_t output);
  // With no outputs, they are taken to lie as declared. It includes room to align the workspace.
  absl::StatusOr<int64_t> WorkspaceBytes(absl::Span<const TensorView> inputs,
                                         absl::Span<const TensorView> outputs);

  int threads() const { return threads_; }

 protected:
  Context(std::shared_ptr<const Program> program, int threads, int64_t workspace_limit);

  // Brings everything that depends on the tensors up to date, as far as they have changed.
  absl::Status Prepare(absl::Span<const TensorView> inputs, absl::Span<const TensorView> outputs,
                       absl::Span<std::byte> given);

  const Program& program() const { return *program_; }
  int call_count() const { return static_cast<int>(program_->plan().calls.size()); }
  SymbolValues& symbols() { return symbols_; }
  Arguments& arguments() { return arguments_; }
  SizedPlan& plan() { return plan_; }

 private:
  // The steps of Prepare that depend on the device. The first follows a change of shapes or
  // strides, and the rest any change.
  virtual absl::Status SizePlan() = 0;
  // Gives the bytes that the copies of arguments need.
  virtual absl::StatusOr<int64_t> PlanCopies() = 0;
  virtual absl::StatusOr<std::shared_ptr<void>> Allocate(int64_t bytes) = 0;
  virtual absl::Status Place(std::byte* workspace) = 0;
  // Waits until no earlier run uses the workspace.
  virtual absl::Status Settle() { return absl::OkStatus(); }

  absl::Status SetGeometry(absl::Span<const TensorView> inputs,
                           absl::Span<const TensorView> outputs);
  absl::StatusOr<int64_t> PlanWorkspace();
  absl::StatusOr<std::byte*> FindWorkspace(int64_t bytes, absl::Span<std::byte> given);

  std::shared_ptr<const Program> program_;
  int threads_;
  int64_t workspace_limit_;
  bool prepared_ = false;
  // The caller's workspace in the run that is prepared.
  absl::Span<std::byte> given_;
  SymbolValues symbols_;
  Arguments arguments_;
  SizedPlan plan_;
  // The arena, each thread's scratch, and then the copies of arguments.
  std::shared_ptr<void> workspace_;
  int64_t workspace_bytes_ = 0;
};

}  // namespace smelt

#endif  // SMELT_RUNTIME_CONTEXT_H_
