#include "runtime/run/cpu_context.h"

#include <utility>

#include "ir/types/status.h"
#include "runtime/run/view_chooser.h"
#include "runtime/stopwatch.h"
#include "runtime/threads/float_mode.h"
#include "runtime/threads/scheduler.h"

namespace smelt {
namespace {

class CpuContext final : public Context {
 public:
  CpuContext(std::shared_ptr<const Program> program, int threads, ThreadPool& pool,
             int64_t workspace_limit)
      : Context(std::move(program), threads, workspace_limit),
        pool_(pool),
        scheduler_(plan(), pool),
        views_(plan().plan(), symbols()) {}

  absl::Status Run(absl::Span<const TensorView> inputs, absl::Span<const TensorView> outputs,
                   const RunOptions& options) override {
    const DefaultFloatMode float_mode;
    SMELT_RETURN_IF_ERROR(Prepare(inputs, outputs, options.workspace));
    arguments().CopyIn(pool_, threads());
    SMELT_RETURN_IF_ERROR(scheduler_.Run(0, call_count(), options.interruption, options.observer));
    arguments().CopyOut(pool_, threads());
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<double>> RunTimed(absl::Span<const TensorView> inputs,
                                               absl::Span<const TensorView> outputs) override {
    const DefaultFloatMode float_mode;
    SMELT_RETURN_IF_ERROR(Prepare(inputs, outputs, {}));
    arguments().CopyIn(pool_, threads());
    std::vector<double> microseconds(call_count());
    for (int call = 0; call < call_count(); ++call) {
      const Stopwatch stopwatch;
      SMELT_RETURN_IF_ERROR(scheduler_.Run(call, call + 1));
      microseconds[call] = stopwatch.microseconds();
    }
    arguments().CopyOut(pool_, threads());
    return microseconds;
  }

 private:
  absl::Status SizePlan() override {
    SMELT_RETURN_IF_ERROR(
        plan().Evaluate(symbols(), threads(), views_.Choose(arguments(), symbols())));
    scheduler_.Prepare();
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> PlanCopies() override { return arguments().PlanCopies(); }

  absl::StatusOr<std::shared_ptr<void>> Allocate(int64_t bytes) override {
    return AllocateBytes(bytes);
  }

  absl::Status Place(std::byte* workspace) override {
    plan().Place(program().code(), arguments().Place(workspace + plan().temp_bytes()), workspace);
    return absl::OkStatus();
  }

  ThreadPool& pool_;
  Scheduler scheduler_;
  ViewChooser views_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Context>> MakeCpuContext(std::shared_ptr<const Program> program,
                                                        const ContextOptions& options) {
  SMELT_RETURN_IF_ERROR(program->CheckCpu());
  SMELT_ASSIGN_OR_RETURN(const int threads, ResolveThreadCount(options.threads));
  ThreadPool& pool = options.pool != nullptr ? *options.pool : SharedThreadPool();
  return std::make_unique<CpuContext>(std::move(program), threads, pool, options.workspace_limit);
}

}  // namespace smelt
