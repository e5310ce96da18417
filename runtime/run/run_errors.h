// How a run that has started may end, in the same words on every device.

#ifndef SMELT_RUNTIME_RUN_RUN_ERRORS_H_
#define SMELT_RUNTIME_RUN_RUN_ERRORS_H_

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>

#include "absl/status/status.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "ir/types/checked_math.h"
#include "ir/types/status.h"
#include "runtime/plan.h"

namespace smelt {

// It means something only if the kernel has just failed on an index.
inline std::optional<BadIndex> BadIndexIn(absl::Span<const std::byte> scratch) {
  if (scratch.size() < sizeof(BadIndex)) return std::nullopt;
  BadIndex index{};
  std::memcpy(&index, scratch.data(), sizeof(index));
  return index;
}

// For the status, other than 0, that a kernel of one of Plan::calls gave.
inline absl::Status KernelFailure(const Plan& plan, int call, int32_t status,
                                  const std::optional<BadIndex>& index = std::nullopt) {
  if (call < 0 || call >= plan.calls.size() || status == 0 ||
      Magnitude(status) > plan.calls[call].failures.size())
    return Bug("a kernel returned the status ", status);
  const std::vector<std::string>& failures = plan.calls[call].failures;
  if (status < 0) return Bug(failures.end()[status]);
  absl::string_view text = failures[status - 1];
  if (!absl::ConsumeSuffix(&text, BadIndex::kMark) || !index) return UserError(text);
  return UserError(text, ": it is ",
                   index->is_signed != 0 ? absl::StrCat(index->bits)
                                         : absl::StrCat(static_cast<uint64_t>(index->bits)),
                   ", at position ", index->position, " of the indices");
}

// For what Interruption::Poll gave.
inline absl::Status Interrupted(const Signature& signature, absl::StatusCode reason) {
  if (reason == absl::StatusCode::kOk) return absl::OkStatus();
  const bool is_cancelled = reason == absl::StatusCode::kCancelled;
  return WithSource(
      signature, {reason, is_cancelled ? "the run was cancelled" : "the run passed its deadline"});
}

}  // namespace smelt

#endif  // SMELT_RUNTIME_RUN_RUN_ERRORS_H_
