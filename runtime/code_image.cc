#include "runtime/code_image.h"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <system_error>

#include "absl/strings/str_cat.h"

namespace smelt {
namespace {

std::string Refusal(absl::string_view action) {
  const std::string reason = std::generic_category().message(errno);
  return absl::StrCat("cannot ", action, ": ", reason);
}

}  // namespace

absl::StatusOr<CodeImage> CodeImage::Map(absl::Span<const std::byte> code) {
  CodeImage image;
  const size_t length = code.size();
  if (length == 0) return image;
  void* pages = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return absl::ResourceExhaustedError(Refusal("map memory for code"));
  image.pages_.reset(static_cast<std::byte*>(pages),
                     [length](std::byte* start) { munmap(start, length); });
  std::memcpy(pages, code.data(), length);
  if (mprotect(pages, length, PROT_READ | PROT_EXEC) != 0) {
    return absl::PermissionDeniedError(Refusal("make compiled code executable"));
  }
  return image;
}

KernelFunction CodeImage::function(int64_t entry) const {
  return reinterpret_cast<KernelFunction>(pages_.get() + entry);
}

}  // namespace smelt
