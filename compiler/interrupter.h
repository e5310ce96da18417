#ifndef SMELT_COMPILER_INTERRUPTER_H_
#define SMELT_COMPILER_INTERRUPTER_H_

#include <atomic>

#include "absl/status/status.h"
#include "runtime/run/interruption.h"

namespace smelt {

// Tells the threads of a compilation when to stop. Once it has said so it keeps saying so, and a
// step may therefore leave its work half done.
class Interrupter {
 public:
  Interrupter() = default;
  explicit Interrupter(const Interruption& interruption) : interruption_(interruption) {}

  absl::Status Check() const {
    if (const absl::StatusCode now = interruption_.Poll(); now != absl::StatusCode::kOk)
      reason_ = now;
    const absl::StatusCode reason = reason_;
    if (reason == absl::StatusCode::kOk) return absl::OkStatus();
    return {reason, reason == absl::StatusCode::kCancelled ? "the compilation was cancelled"
                                                           : "the compilation passed its deadline"};
  }

 private:
  Interruption interruption_;
  mutable std::atomic<absl::StatusCode> reason_ = absl::StatusCode::kOk;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_INTERRUPTER_H_
