// What every function of the C API does at its edge.

#ifndef SMELT_RUNTIME_API_BOUNDARY_H_
#define SMELT_RUNTIME_API_BOUNDARY_H_

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <exception>
#include <new>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/types/status.h"
#include "smelt/smelt.h"

namespace smelt::api {

smelt_status* ToC(const absl::Status& status) noexcept;
// Frees it.
absl::Status FromC(smelt_status* status);
// One status for all callers, which needs no memory.
smelt_status* OutOfMemory() noexcept;

// Calls `body`, which returns an absl::Status, and lets no exception out.
template <typename Body>
smelt_status* Guarded(Body body) noexcept {
  try {
    const absl::Status status = body();
    return status.ok() ? nullptr : ToC(status);
  } catch (const std::bad_alloc&) {
    return OutOfMemory();
  } catch (const std::exception& error) {
    return smelt_status_create(SMELT_INTERNAL, error.what());
  }
}

inline absl::Status Require(const void* pointer, absl::string_view name) {
  return pointer != nullptr ? absl::OkStatus() : UserError("the argument `", name, "` is null");
}

// For a function whose `body` returns a StatusOr of a unique_ptr to a new handle.
template <typename Handle, typename Body>
smelt_status* GuardedCreate(Handle** result, Body body) noexcept {
  return Guarded([&] {
    if (result == nullptr) return UserError("the place for the result is null");
    *result = nullptr;
    SMELT_ASSIGN_OR_RETURN(auto handle, body());
    *result = handle.release();
    return absl::OkStatus();
  });
}

// Accepts any size from `first_size`, which the struct had when it was new, and a larger one than
// this build's if all that it lacks is zero.
absl::Status CheckStructSize(const void* given, size_t first_size, size_t known_size,
                             absl::string_view type);

// A caller's struct as this build knows it. Null gives zeros.
template <typename Struct>
absl::Status ReadStruct(const Struct* given, absl::string_view type, Struct& copy,
                        size_t first_size = sizeof(Struct)) {
  if (given != nullptr && given->struct_size == sizeof(Struct)) {
    copy = *given;
    return absl::OkStatus();
  }
  copy = {};
  if (given == nullptr) return absl::OkStatus();
  SMELT_RETURN_IF_ERROR(CheckStructSize(given, first_size, sizeof(Struct), type));
  std::memcpy(&copy, given, std::min(given->struct_size, sizeof(Struct)));
  return absl::OkStatus();
}

}  // namespace smelt::api

#endif  // SMELT_RUNTIME_API_BOUNDARY_H_
