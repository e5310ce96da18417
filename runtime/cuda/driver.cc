#include "runtime/cuda/driver.h"

#include <dlfcn.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "ir/types/text.h"

namespace smelt::cuda {
namespace {

constexpr int kOutOfMemory = 2;

struct Library {
  Driver driver;
  // Empty if it is open.
  std::string problem;
};

Library OpenLibrary() {
  void* const handle = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr)
    return {.problem = "the NVIDIA driver cannot be loaded: " + Printable(dlerror())};
  Library library;
  const auto find = [&](auto& entry) {
    entry.address = dlsym(handle, entry.name);
    if (entry.address == nullptr)
      library.problem = absl::StrCat("the NVIDIA driver is too old: it lacks ", entry.name);
  };
  Driver& d = library.driver;
  [&](auto&... entries) { (find(entries), ...); }(
      d.init, d.get_error_string, d.version, d.device_count, d.get_device, d.device_attribute,
      d.retain_context, d.release_context, d.push_context, d.pop_context, d.load_module,
      d.unload_module, d.get_function, d.allocate, d.free, d.pointer_attribute, d.copy, d.fill,
      d.launch, d.wait_for_all, d.wait_for_stream, d.make_stream_wait, d.capture_status,
      d.swap_capture_mode, d.create_event, d.destroy_event, d.record_event, d.wait_for_event,
      d.milliseconds_between);
  return library;
}

// It is never destroyed, for a program may be freed while the process exits.
const Library& TheLibrary() {
  static const auto* const library = new Library(OpenLibrary());
  return *library;
}

}  // namespace

absl::Status DriverError(const char* function, int result) {
  const char* words = nullptr;
  const auto describe =
      reinterpret_cast<int (*)(int, const char**)>(TheLibrary().driver.get_error_string.address);
  if (describe(result, &words) != 0 || words == nullptr) words = "an unknown error";
  return {
      result == kOutOfMemory ? absl::StatusCode::kResourceExhausted : absl::StatusCode::kAborted,
      absl::StrCat(function, " failed: ", Printable(words), " (CUDA error ", result, ")")};
}

absl::StatusOr<const Driver*> OpenDriver() {
  const Library& library = TheLibrary();
  if (!library.problem.empty()) return absl::FailedPreconditionError(library.problem);
  return &library.driver;
}

}  // namespace smelt::cuda
