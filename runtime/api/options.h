// What contexts and the states of streams take and give alike.

#ifndef SMELT_RUNTIME_API_OPTIONS_H_
#define SMELT_RUNTIME_API_OPTIONS_H_

#include <atomic>
#include <optional>

#include "absl/cleanup/cleanup.h"
#include "runtime/api/boundary.h"
#include "runtime/api/host_pool.h"
#include "runtime/context.h"

namespace smelt::api {

// `pool` receives the host's executor, if there is one.
absl::StatusOr<ContextOptions> ReadContextOptions(const smelt_context_options* given,
                                                  std::optional<HostPool>& pool);
Interruption InterruptionFromC(int64_t deadline_ns, int (*is_cancelled)(void*), void* cancel_state);
absl::Status ReadRunOptions(const smelt_run_options* given, RunOptions& options);

absl::Status CheckOutputPosition(size_t position, size_t count);
// `rank` may be null.
absl::Status WriteShape(const Extents& extents, int32_t* rank, int64_t* shape);

// Calls `body`. A second thread gets an error, rather than corrupt the first.
template <typename Body>
absl::Status Exclusively(std::atomic<bool>& is_in_use, absl::string_view what, Body body) {
  if (is_in_use.exchange(true, std::memory_order_acquire))
    return UserError("the ", what, " is in use; each thread needs one of its own");
  const absl::Cleanup release = [&] { is_in_use.store(false, std::memory_order_release); };
  return body();
}

}  // namespace smelt::api

#endif  // SMELT_RUNTIME_API_OPTIONS_H_
