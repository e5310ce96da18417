#include "runtime/files/input_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "ir/types/limits.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "runtime/files/file_error.h"

namespace smelt {
namespace {

namespace fs = std::filesystem;

absl::Status CheckFileSize(absl::string_view /*start*/, int64_t size) {
  return CheckLimit({}, &Limits::file_bytes, size, "the file");
}

absl::StatusOr<InputFile> ReadToEnd(const std::string& path, int descriptor, size_t expected,
                                    const InputFile::SizeCheck& check) {
  auto text = std::make_shared<std::string>();
  std::array<char, 16384> block;
  while (const ssize_t count = read(descriptor, block.data(), block.size())) {
    if (count > 0) {
      text->append(block.data(), count);
      const auto size = static_cast<int64_t>(std::max(expected, text->size()));
      if (const absl::Status status = check(*text, size); !status.ok())
        return WithContext(Printable(path), status);
      if (text->capacity() < expected) text->reserve(expected);
    } else if (errno != EINTR) {
      return FileError("read", path);
    }
  }
  return InputFile{path, *text, text};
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
  if (size == 0 || access == Access::kRead)
    return ReadToEnd(path, descriptor, size, check ? check : CheckFileSize);

  if (check) {
    std::array<char, 16> start = {};
    if (pread(descriptor, start.data(), start.size(), 0) < 0) return FileError("read", path);
    SMELT_RETURN_IF_ERROR(
        WithContext(Printable(path), check({start.data(), start.size()}, info.st_size)));
  }
  void* pages = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (pages == MAP_FAILED) return FileError("read", path);
  const auto unmap = [size](void* address) { munmap(address, size); };
  return InputFile{path, {static_cast<const char*>(pages), size}, {pages, unmap}};
}

absl::StatusOr<InputFile> InputFile::OpenBeside(const std::string& anchor,
                                                const std::string& relative) {
  const fs::path written_folder = fs::path(anchor).parent_path();
  const std::string name = written_folder / relative;
  std::error_code error;
  const fs::path folder = fs::canonical(written_folder / ".", error);
  if (error) return FileError("read", name, error);
  const fs::path path = fs::weakly_canonical(folder / relative, error);
  if (error) return FileError("read", name, error);

  const bool is_below =
      std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
  if (!is_below || relative.find('\0') != std::string::npos) {
    return UserError("the file ", Quoted(relative), " is outside the graph's folder: it leads to ",
                     Quoted(path.string()));
  }
  if (!fs::is_regular_file(path, error)) {
    return error ? FileError("read", name, error)
                 : UserError(Printable(name), ": not a regular file");
  }
  SMELT_ASSIGN_OR_RETURN(InputFile file, Open(path));
  file.name = name;
  return file;
}

}  // namespace smelt
