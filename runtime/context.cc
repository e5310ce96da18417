#include "runtime/context.h"

#include <chrono>
#include <limits>
#include <utility>

#include "ir/types/checked_math.h"
#include "ir/types/status.h"
#include "runtime/float_mode.h"

namespace smelt {

absl::StatusOr<std::unique_ptr<Context>> Context::Create(std::shared_ptr<const Program> program,
                                                         const ContextOptions& options) {
  if (program == nullptr) return UserError("a context needs a program, and found a null pointer");
  SMELT_ASSIGN_OR_RETURN(const int threads, ResolveThreadCount(options.threads));
  ThreadPool& pool = options.pool != nullptr ? *options.pool : SharedThreadPool();
  return std::unique_ptr<Context>(new Context(std::move(program), threads, pool));
}

Context::Context(std::shared_ptr<const Program> program, int threads, ThreadPool& pool)
    : program_(std::move(program)),
      threads_(threads),
      arguments_(program_->signature()),
      plan_(program_->plan()),
      scheduler_(plan_, pool) {}

absl::Status Context::Run(absl::Span<const TensorView> inputs,
                          absl::Span<const TensorView> outputs) {
  const DefaultFloatMode float_mode;
  SMELT_RETURN_IF_ERROR(Prepare(inputs, outputs));
  arguments_.CopyIn();
  SMELT_RETURN_IF_ERROR(scheduler_.Run(0, call_count()));
  arguments_.CopyOut();
  return absl::OkStatus();
}

absl::StatusOr<std::vector<double>> Context::RunTimed(absl::Span<const TensorView> inputs,
                                                      absl::Span<const TensorView> outputs) {
  const DefaultFloatMode float_mode;
  SMELT_RETURN_IF_ERROR(Prepare(inputs, outputs));
  arguments_.CopyIn();
  std::vector<double> microseconds(call_count());
  for (int call = 0; call < call_count(); ++call) {
    const auto start = std::chrono::steady_clock::now();
    SMELT_RETURN_IF_ERROR(scheduler_.Run(call, call + 1));
    const auto time = std::chrono::steady_clock::now() - start;
    microseconds[call] = std::chrono::duration<double, std::micro>(time).count();
  }
  arguments_.CopyOut();
  return microseconds;
}

absl::Status Context::Prepare(absl::Span<const TensorView> inputs,
                              absl::Span<const TensorView> outputs) {
  const Arguments::Change change =
      prepared_ ? arguments_.Update(inputs, outputs) : Arguments::Change::kGeometry;
  if (change == Arguments::Change::kNothing) return absl::OkStatus();

  prepared_ = false;
  if (change == Arguments::Change::kGeometry) {
    SMELT_RETURN_IF_ERROR(arguments_.SetGeometry(inputs, outputs, symbols_));
    SMELT_RETURN_IF_ERROR(WithSource(program_->signature(), plan_.Evaluate(symbols_, threads_)));
    scheduler_.Prepare();
  }
  SMELT_ASSIGN_OR_RETURN(const int64_t staging_bytes, arguments_.CheckAddresses());
  SMELT_RETURN_IF_ERROR(ReserveWorkspace(staging_bytes));
  auto* const workspace = static_cast<std::byte*>(workspace_.get());
  plan_.Place(program_->code(), arguments_.Place(workspace + plan_.temp_bytes()), workspace);
  prepared_ = true;
  return absl::OkStatus();
}

absl::Status Context::ReserveWorkspace(int64_t staging_bytes) {
  const int64_t bytes =
      CheckedAdd(plan_.temp_bytes(), staging_bytes).value_or(std::numeric_limits<int64_t>::max());
  if (workspace_ != nullptr && bytes <= workspace_bytes_) return absl::OkStatus();
  workspace_.reset();  // The old block and the new are never held together.
  absl::StatusOr<std::shared_ptr<void>> block = AllocateBytes(bytes);
  if (!block.ok()) {
    return WithSource(program_->signature(), WithContext("temporaries", block.status()));
  }
  workspace_ = *std::move(block);
  workspace_bytes_ = bytes;
  return absl::OkStatus();
}

}  // namespace smelt
