#include "runtime/api/options.h"

#include <algorithm>
#include <chrono>
#include <climits>

namespace smelt::api {

absl::StatusOr<ContextOptions> ReadContextOptions(const smelt_context_options* given,
                                                  std::optional<HostPool>& pool) {
  smelt_context_options options;
  SMELT_RETURN_IF_ERROR(
      ReadStruct(given, "smelt_context_options", options, offsetof(smelt_context_options, gpu)));
  ContextOptions own;
  SMELT_ASSIGN_OR_RETURN(own.threads, ResolveThreadCount(options.threads));
  if (options.schedule != nullptr) own.pool = &pool.emplace(options.schedule, options.executor);
  if (options.workspace_limit > 0)
    own.workspace_limit = std::min<size_t>(options.workspace_limit, own.workspace_limit);
  own.gpu = static_cast<int>(std::clamp<int64_t>(options.gpu, -1, INT_MAX));
  return own;
}

Interruption InterruptionFromC(int64_t deadline_ns, int (*is_cancelled)(void*),
                               void* cancel_state) {
  Interruption interruption = {std::nullopt, is_cancelled, cancel_state};
  // On Linux, steady_clock is CLOCK_MONOTONIC.
  if (deadline_ns != 0) interruption.deadline.emplace(std::chrono::nanoseconds(deadline_ns));
  return interruption;
}

absl::Status ReadRunOptions(const smelt_run_options* given, RunOptions& options) {
  smelt_run_options copy;
  SMELT_RETURN_IF_ERROR(
      ReadStruct(given, "smelt_run_options", copy, offsetof(smelt_run_options, stream)));
  options.workspace = {static_cast<std::byte*>(copy.workspace), copy.workspace_size};
  options.interruption = InterruptionFromC(copy.deadline_ns, copy.is_cancelled, copy.cancel_state);
  options.stream = copy.stream;
  options.is_asynchronous = copy.asynchronous != 0;
  return absl::OkStatus();
}

absl::Status CheckOutputPosition(size_t position, size_t count) {
  if (position < count) return absl::OkStatus();
  return UserError("expected the position of an output, below ", count, ", found ", position);
}

absl::Status WriteShape(const Extents& extents, int32_t* rank, int64_t* shape) {
  if (!extents.empty()) SMELT_RETURN_IF_ERROR(Require(shape, "shape"));
  std::ranges::copy(extents, shape);
  if (rank != nullptr) *rank = static_cast<int32_t>(extents.size());
  return absl::OkStatus();
}

}  // namespace smelt::api
