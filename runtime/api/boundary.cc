#include "runtime/api/boundary.h"

#include <array>
#include <cstdlib>
#include <memory>
#include <utility>

// Unless it is the shared one, the message follows it in the same block.
struct smelt_status {  // NOLINT(readability-identifier-naming)
  smelt_code code;
  const char* message;
};

namespace smelt::api {
namespace {

// Nothing that smelt will ever define comes near it, so a larger size was never set.
constexpr size_t kMaxStructSize = 4096;

constexpr auto kCodes = std::to_array<std::pair<smelt_code, absl::StatusCode>>({
    {SMELT_INVALID_ARGUMENT, absl::StatusCode::kInvalidArgument},
    {SMELT_FILE_ERROR, absl::StatusCode::kUnavailable},
    {SMELT_DAMAGED_FILE, absl::StatusCode::kDataLoss},
    {SMELT_UNSUPPORTED, absl::StatusCode::kFailedPrecondition},
    {SMELT_UNSUPPORTED, absl::StatusCode::kUnimplemented},
    {SMELT_UNSUPPORTED, absl::StatusCode::kPermissionDenied},
    {SMELT_OUT_OF_MEMORY, absl::StatusCode::kResourceExhausted},
    {SMELT_LIMIT_EXCEEDED, absl::StatusCode::kOutOfRange},
    {SMELT_CANCELLED, absl::StatusCode::kCancelled},
    {SMELT_DEADLINE_EXCEEDED, absl::StatusCode::kDeadlineExceeded},
    {SMELT_DEVICE_ERROR, absl::StatusCode::kAborted},
});

smelt_status* NewStatus(smelt_code code, absl::string_view message) {
  if (code == SMELT_OK) return nullptr;
  auto* status = static_cast<smelt_status*>(std::malloc(sizeof(smelt_status) + message.size() + 1));
  if (status == nullptr) return OutOfMemory();
  char* text = reinterpret_cast<char*>(status + 1);
  text[message.copy(text, message.size())] = '\0';
  *status = {code, text};
  return status;
}

}  // namespace

smelt_status* OutOfMemory() noexcept {
  static smelt_status shared = {SMELT_OUT_OF_MEMORY, "out of memory"};
  return &shared;
}

smelt_status* ToC(const absl::Status& status) noexcept {
  if (status.ok()) return nullptr;
  const auto* found =
      std::ranges::find(kCodes, status.code(), [](auto pair) { return pair.second; });
  return NewStatus(found != kCodes.end() ? found->first : SMELT_INTERNAL, status.message());
}

absl::Status FromC(smelt_status* status) {
  if (status == nullptr) return absl::OkStatus();
  const std::unique_ptr<smelt_status, void (*)(smelt_status*)> owner(status, smelt_status_free);
  const auto* found = std::ranges::find(kCodes, status->code, [](auto pair) { return pair.first; });
  return {found != kCodes.end() ? found->second : absl::StatusCode::kInternal, status->message};
}

absl::Status CheckStructSize(const void* given, size_t first_size, size_t known_size,
                             absl::string_view type) {
  const size_t size = *static_cast<const size_t*>(given);
  if (size < first_size || size % alignof(size_t) != 0 || size > kMaxStructSize) {
    return UserError("`struct_size` must be sizeof(", type, "), found ", size);
  }
  const auto* bytes = static_cast<const char*>(given);
  if (size <= known_size || std::all_of(bytes + known_size, bytes + size, std::logical_not())) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      absl::StrCat("a ", type, " sets a member that smelt ", smelt_version(), " does not have"));
}

}  // namespace smelt::api

const char* smelt_version() { return SMELT_VERSION; }

smelt_status* smelt_status_create(smelt_code code, const char* message) {
  return smelt::api::NewStatus(code, absl::NullSafeStringView(message));
}

smelt_code smelt_status_code(const smelt_status* status) {
  return status != nullptr ? status->code : SMELT_OK;
}

const char* smelt_status_message(const smelt_status* status) {
  return status != nullptr ? status->message : "";
}

void smelt_status_free(smelt_status* status) {
  // This tells the shared status by its layout, as it may be that of the other library.
  if (status != nullptr && status->message == reinterpret_cast<char*>(status + 1))
    std::free(status);
}
