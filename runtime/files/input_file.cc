#include "runtime/files/input_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <new>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "ir/types/limits.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "runtime/files/file_error.h"
#include "runtime/files/lasting_mapping.h"

namespace smelt {
namespace {

namespace fs = std::filesystem;

// A smaller file is not worth the thread that sharing takes.
constexpr size_t kLeastSharedBytes = 4 << 20;

absl::Status CheckFileSize(absl::string_view /*start*/, int64_t size) {
  return CheckLimit({}, &Limits::file_bytes, size, "the file");
}

// Memory of its own, which grows without a copy.
struct Pages {
  Pages() = default;
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages() {
    if (capacity > 0) munmap(data, capacity);
  }

  void Reserve(size_t wanted) {
    void* const grown = capacity == 0 ? mmap(nullptr, wanted, PROT_READ | PROT_WRITE,
                                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                                      : mremap(data, capacity, wanted, MREMAP_MAYMOVE);
    if (grown == MAP_FAILED) throw std::bad_alloc();
    data = static_cast<char*>(grown);
    capacity = wanted;
    madvise(data, capacity, MADV_HUGEPAGE);
  }

  char* data = nullptr;
  size_t capacity = 0;
};

absl::StatusOr<InputFile> ReadToEnd(const std::string& path, int descriptor, size_t expected,
                                    const InputFile::SizeCheck& check) {
  constexpr size_t kFirstBytes = 16384;
  constexpr size_t kMostUnchecked = 1 << 20;
  const auto pages = std::make_shared<Pages>();
  for (size_t size = 0;;) {
    if (size == pages->capacity)
      pages->Reserve(size == 0 ? kFirstBytes : std::max(expected + 1, 2 * size));
    const ssize_t count =
        read(descriptor, pages->data + size, std::min(pages->capacity - size, kMostUnchecked));
    if (count == 0) return InputFile{path, {pages->data, size}, pages};
    if (count < 0 && errno != EINTR) return FileError("read", path);
    size += std::max<ssize_t>(count, 0);
    SMELT_RETURN_IF_ERROR(
        WithContext(Printable(path),
                    check({pages->data, size}, static_cast<int64_t>(std::max(expected, size)))));
  }
}

bool IsBelow(const fs::path& folder, const fs::path& path) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
         folder.end();
}

}  // namespace

absl::StatusOr<InputFile> InputFile::Open(const std::string& path, Access access,
                                          const SizeCheck& check) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return FileError("read", path);
  const absl::Cleanup closer = [descriptor] { close(descriptor); };

  struct stat info = {};
  if (fstat(descriptor, &info) != 0) return FileError("read", path);
  if (S_ISCHR(info.st_mode) && isatty(descriptor) == 0) {
    return UserError(Printable(path), ": expected a file or a pipe, found a device");
  }
  const size_t size = S_ISREG(info.st_mode) ? info.st_size : 0;
  const auto read_whole = [&] {
    return ReadToEnd(path, descriptor, size, check ? check : CheckFileSize);
  };
  if (size == 0) return read_whole();

  if (check) {
    std::array<char, 16> start = {};
    if (pread(descriptor, start.data(), start.size(), 0) < 0) return FileError("read", path);
    SMELT_RETURN_IF_ERROR(
        WithContext(Printable(path), check({start.data(), start.size()}, info.st_size)));
  }
  if (access != Access::kMap && size >= kLeastSharedBytes) {
    if (const std::shared_ptr<void> shared = MapLastingly(descriptor, size))
      return InputFile{path, {static_cast<const char*>(shared.get()), size}, shared, true};
  }
  if (access == Access::kShareOrRead) return read_whole();
  void* pages = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (pages == MAP_FAILED) return FileError("read", path);
  const auto unmap = [size](void* address) { munmap(address, size); };
  return InputFile{path, {static_cast<const char*>(pages), size}, {pages, unmap}};
}

absl::StatusOr<InputFile> InputFile::OpenBeside(const std::string& anchor,
                                                const std::string& relative, Access access) {
  const fs::path written_folder = fs::path(anchor).parent_path();
  const std::string name = written_folder / relative;
  std::error_code error;
  const fs::path folder = fs::canonical(written_folder / ".", error);
  if (error) return FileError("read", name, error);
  const fs::path path = fs::weakly_canonical(folder / relative, error);
  if (error) return FileError("read", name, error);

  // In a cache such as Hugging Face's, the anchor and its neighbours are links into one folder.
  std::error_code no_anchor;
  const bool is_linked_alike = IsBelow(folder, (folder / relative).lexically_normal()) &&
                               path.parent_path() == fs::canonical(anchor, no_anchor).parent_path();
  if (!(IsBelow(folder, path) || is_linked_alike) || relative.find('\0') != std::string::npos) {
    return UserError("the file ", Quoted(relative), " is outside the graph's folder: it leads to ",
                     Quoted(path.string()));
  }
  if (!fs::is_regular_file(path, error)) {
    return error ? FileError("read", name, error)
                 : UserError(Printable(name), ": not a regular file");
  }
  SMELT_ASSIGN_OR_RETURN(InputFile file, Open(path, access));
  file.name = name;
  return file;
}

void InputFile::Release(absl::string_view part) const {
  const auto page = static_cast<uintptr_t>(getpagesize());
  const uintptr_t skipped = -reinterpret_cast<uintptr_t>(part.data()) % page;
  if (owner != nullptr && part.size() >= skipped + page)
    madvise(const_cast<char*>(part.data()) + skipped, (part.size() - skipped) / page * page,
            MADV_DONTNEED);
}

}  // namespace smelt
