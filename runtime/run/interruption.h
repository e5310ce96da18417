#ifndef SMELT_RUNTIME_RUN_INTERRUPTION_H_
#define SMELT_RUNTIME_RUN_INTERRUPTION_H_

#include <chrono>
#include <cstdint>
#include <optional>

#include "absl/status/status.h"

namespace smelt {

// What may stop a run or a compilation early. Any of its threads may poll it.
struct Interruption {
  std::optional<std::chrono::steady_clock::time_point> deadline;
  int (*is_cancelled)(void* state) = nullptr;
  void* cancel_state = nullptr;

  bool is_possible() const { return deadline || is_cancelled != nullptr; }

  // A code rather than a status, which would allocate on a worker.
  absl::StatusCode Poll() const {
    if (is_cancelled != nullptr && is_cancelled(cancel_state) != 0) {
      return absl::StatusCode::kCancelled;
    }
    const bool is_late = deadline && std::chrono::steady_clock::now() >= *deadline;
    return is_late ? absl::StatusCode::kDeadlineExceeded : absl::StatusCode::kOk;
  }
};

}  // namespace smelt

#endif  // SMELT_RUNTIME_RUN_INTERRUPTION_H_
