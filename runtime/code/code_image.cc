#include "runtime/code/code_image.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "runtime/code/symbol_library.h"
#include "runtime/files/output_files.h"
#include "runtime/sort/sort_lines.h"

namespace smelt {
namespace {

std::string Refusal(absl::string_view action) {
  const std::string reason = std::generic_category().message(errno);
  return absl::StrCat("cannot ", action, ": ", reason);
}

}  // namespace

absl::StatusOr<CodeImage> CodeImage::Load(const Plan& plan) {
  const char* const folder = secure_getenv(kSymbolsVariable);
  if (folder == nullptr || *folder == '\0' || plan.code.empty()) return Map(plan.code);
  return OpenAsLibrary(plan, folder);
}

absl::StatusOr<CodeImage> CodeImage::OpenAsLibrary(const Plan& plan, const std::string& folder) {
  static std::atomic<int> count = 0;
  SMELT_RETURN_IF_ERROR(MakeFolder(folder));
  // A debugger may be in another folder.
  const std::string path =
      std::filesystem::absolute(folder) / absl::StrCat("smelt-", getpid(), "-", count++, ".so");
  OutputFiles files;
  SMELT_RETURN_IF_ERROR(files.Add(path, SymbolLibrary(plan)));
  SMELT_RETURN_IF_ERROR(files.Commit());
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  link_map* loaded = nullptr;
  if (library == nullptr || dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) != 0) {
    return absl::PermissionDeniedError(
        absl::StrCat("cannot load the kernels with their names: ", Printable(dlerror())));
  }
  CodeImage image;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives a number.
  image.pages_.reset(reinterpret_cast<std::byte*>(loaded->l_addr + kLibraryCodeOffset),
                     [library](std::byte*) { dlclose(library); });
  return image;
}

absl::StatusOr<CodeImage> CodeImage::Map(absl::Span<const std::byte> code) {
  CodeImage image;
  const size_t length = code.size();
  if (length == 0) return image;
  void* pages = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return absl::ResourceExhaustedError(Refusal("map memory for code"));
  image.pages_.reset(static_cast<std::byte*>(pages),
                     [length](std::byte* start) { munmap(start, length); });
  std::memcpy(pages, code.data(), length);
  __builtin___clear_cache(static_cast<char*>(pages), static_cast<char*>(pages) + length);
  if (mprotect(pages, length, PROT_READ | PROT_EXEC) != 0) {
    return absl::PermissionDeniedError(Refusal("make compiled code executable"));
  }
  return image;
}

KernelFunction CodeImage::function(int64_t entry) const {
  if (entry == kSortRoutine) return SortRoutines().front();
  return reinterpret_cast<KernelFunction>(pages_.get() + entry);
}

}  // namespace smelt
