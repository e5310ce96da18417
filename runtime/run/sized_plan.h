#ifndef SMELT_RUNTIME_RUN_SIZED_PLAN_H_
#define SMELT_RUNTIME_RUN_SIZED_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "runtime/code/code_image.h"
#include "runtime/plan.h"
#include "runtime/run/task_size.h"

namespace smelt {

// The variant that a run with these sizes and strides takes, if these inputs are views.
absl::StatusOr<const Variant*> ChooseVariant(const Call& call, const SymbolValues& symbols,
                                             absl::Span<const int> views = {});

// A phase that a run goes through. A call with nothing to do has one step with no phase.
struct Step {
  int call = 0;
  const Phase* phase = nullptr;
  int64_t units = 0;
  double cycles = 0;
  // The threads that it is worth.
  int width = 1;
  TaskSize task_size;
  // The kernel's arguments.
  KernelFunction function = nullptr;
  std::byte** buffers = nullptr;
  const int64_t* sizes = nullptr;
};

// A plan with numbers in place of its expressions: the variants chosen, the arena laid out and the
// threads counted. Only the constructor allocates.
class SizedPlan {
 public:
  // The plan must outlive this.
  explicit SizedPlan(const Plan& plan);
  SizedPlan(const SizedPlan&) = delete;
  SizedPlan& operator=(const SizedPlan&) = delete;

  absl::Status Evaluate(const SymbolValues& symbols, int thread_limit,
                        absl::Span<const int> views = {});

  // Gives the steps their addresses. `ports` has the inputs and then the outputs; `workspace` has
  // temp_bytes() and is aligned to a cache line.
  void Place(const CodeImage& code, absl::Span<std::byte* const> ports, std::byte* workspace);

  // The same without the functions, and with the constants where `constant` says.
  void PlaceBuffers(absl::Span<std::byte* const> ports,
                    absl::FunctionRef<std::byte*(int index)> constant, std::byte* workspace);

  // Runs some units on the scratch of `seat`, which is below threads(). Gives the kernel's status.
  int32_t Execute(const Step& step, int64_t begin, int64_t end, int seat) const {
    return step.function(step.buffers, step.sizes, begin, end, scratch_ + (seat * scratch_bytes_));
  }

  absl::Span<const std::byte> scratch(int seat) const {
    return {scratch_ + (seat * scratch_bytes_), static_cast<size_t>(scratch_bytes_)};
  }

  const Plan& plan() const { return plan_; }
  // In an order that one thread can run them in.
  absl::Span<const Step> steps() const { return steps_; }
  // The most steps that any sizes can give.
  size_t max_steps() const { return steps_.capacity(); }
  // A call's steps end where the next call's begin. `call` may be one past the last.
  int first_step(int call) const { return first_steps_[call]; }
  // The threads that take part, the caller's included.
  int threads() const { return threads_; }
  // An estimate, for one thread.
  double cycles() const { return cycles_; }
  // The arena, and scratch for each thread.
  int64_t temp_bytes() const { return temp_bytes_; }

 private:
  absl::Status AddCall(int call, const SymbolValues& symbols, int thread_limit,
                       absl::Span<const int> views);
  absl::Status AddStep(Step step, const SymbolValues& symbols, int thread_limit);
  int CountThreads(int thread_limit);
  absl::Status LayOutWorkspace();

  const Plan& plan_;
  std::vector<Step> steps_;
  std::vector<int> first_steps_;
  // The steps point into these two, which never grow beyond their first capacity.
  std::vector<int64_t> sizes_;
  std::vector<std::byte*> buffers_;
  std::vector<int64_t> slot_bytes_;
  std::vector<int64_t> slot_offsets_;
  // When each call would end, in cycles, if threads were never short.
  std::vector<double> call_ends_;
  int threads_ = 1;
  double cycles_ = 0;
  int64_t scratch_bytes_ = 0;
  int64_t temp_bytes_ = 0;
  std::byte* scratch_ = nullptr;
};

}  // namespace smelt

#endif  // SMELT_RUNTIME_RUN_SIZED_PLAN_H_
