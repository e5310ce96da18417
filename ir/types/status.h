#ifndef SMELT_IR_TYPES_STATUS_H_
#define SMELT_IR_TYPES_STATUS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace smelt {

// A mistake in the user's graph, data or options.
template <typename... Parts>
absl::Status UserError(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// A broken invariant of smelt itself. It is still a status: the host process must live.
template <typename... Parts>
absl::Status Bug(const Parts&... parts) {
  return absl::InternalError(absl::StrCat("bug in smelt: ", parts...));
}

// The same status with "context: " before its message.
inline absl::Status WithContext(absl::string_view context, const absl::Status& status) {
  if (status.ok() || context.empty()) return status;
  return {status.code(), absl::StrCat(context, ": ", status.message())};
}

}  // namespace smelt

#define SMELT_RETURN_IF_ERROR(expression)                                                  \
  do {                                                                                     \
    if (absl::Status smelt_status = (expression); !smelt_status.ok()) return smelt_status; \
  } while (false)

#define SMELT_JOIN_EXPANDED(a, b) a##b
#define SMELT_JOIN(a, b) SMELT_JOIN_EXPANDED(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define SMELT_ASSIGN_OR_RETURN(target, ...)                 \
  auto SMELT_JOIN(smelt_result_, __LINE__) = (__VA_ARGS__); \
  if (!SMELT_JOIN(smelt_result_, __LINE__).ok()) {          \
    return SMELT_JOIN(smelt_result_, __LINE__).status();    \
  }                                                         \
  target = *std::move(SMELT_JOIN(smelt_result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)

#endif  // SMELT_IR_TYPES_STATUS_H_
