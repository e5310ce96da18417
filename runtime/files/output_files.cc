#include "runtime/files/output_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "runtime/files/file_error.h"

namespace smelt {
namespace {

namespace fs = std::filesystem;

// mkstemp would ignore the user's umask.
absl::StatusOr<std::string> CreateTemporary(const fs::path& folder, const std::string& name) {
  static std::atomic<int> count = 0;
  while (true) {
    std::string path = folder / absl::StrCat(".smelt-", getpid(), "-", count++, ".tmp");
    const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor >= 0) {
      close(descriptor);
      return path;
    }
    if (errno != EEXIST) return FileError("write", name);
  }
}

// The bytes of the control character that `text` starts with, in UTF-8; 0 for any other.
size_t ControlLength(absl::string_view text) {
  if (absl::ascii_iscntrl(text[0])) return 1;
  const bool is_c1 = text.size() > 1 && text[0] == '\xC2' && (text[1] & 0xE0) == 0x80;
  return is_c1 ? 2 : 0;
}

}  // namespace

struct OutputFiles::Pending {
  absl::Status Close() {
    if (stream && stream.is_open()) stream.close();
    return stream ? absl::OkStatus() : FileError("write", name);
  }

  // As the user gave it.
  std::string name;
  std::string target;
  // Empty for a device or a pipe.
  std::string temporary;
  std::ofstream stream;
};

OutputFiles::OutputFiles() = default;

OutputFiles::~OutputFiles() {
  for (const auto& file : pending_) {
    if (!file->temporary.empty()) unlink(file->temporary.c_str());
  }
}

absl::StatusOr<std::ostream*> OutputFiles::Open(const std::string& path) {
  struct stat old = {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) return FileError("write", path);
  Pending& file = *pending_.emplace_back(std::make_unique<Pending>());
  file.name = path;
  const bool is_replaced = !exists || S_ISREG(old.st_mode);
  if (is_replaced) {
    std::error_code error;
    const fs::path target = fs::weakly_canonical(path, error);
    if (error) return FileError("write", path, error);
    file.target = target;
    SMELT_ASSIGN_OR_RETURN(file.temporary, CreateTemporary(target.parent_path(), path));
  }
  file.stream.open(is_replaced ? file.temporary : path, std::ios::binary);
  if (!file.stream ||
      (exists && is_replaced && chmod(file.temporary.c_str(), old.st_mode & ACCESSPERMS) != 0))
    return FileError("write", path);
  return &file.stream;
}

absl::Status OutputFiles::Add(const std::string& path, Writer write) {
  SMELT_ASSIGN_OR_RETURN(std::ostream* const stream, Open(path));
  Pending& file = *pending_.back();
  SMELT_RETURN_IF_ERROR(write(*stream));
  return file.Close();
}

absl::Status OutputFiles::Add(const std::string& path, const std::string& bytes) {
  return Add(path, [&](std::ostream& out) {
    out << bytes;
    return absl::OkStatus();
  });
}

absl::Status OutputFiles::Commit() {
  for (const auto& file : pending_) SMELT_RETURN_IF_ERROR(file->Close());
  for (; !pending_.empty(); pending_.pop_back()) {
    const Pending& file = *pending_.back();
    if (!file.temporary.empty() && std::rename(file.temporary.c_str(), file.target.c_str()) != 0)
      return FileError("write", file.name);
  }
  return absl::OkStatus();
}

absl::Status MakeFolder(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (!error) return absl::OkStatus();
  return UserError(Printable(path), ": cannot make the folder: ", error.message());
}

std::string EncodeFileName(absl::string_view name) {
  std::string encoded;
  while (!name.empty()) {
    const size_t escaped = name[0] == '/' || name[0] == '%' ? 1 : ControlLength(name);
    for (const unsigned char byte : name.substr(0, escaped)) {
      absl::StrAppendFormat(&encoded, "%%%02X", byte);
    }
    if (escaped == 0) encoded += name[0];
    name.remove_prefix(escaped == 0 ? 1 : escaped);
  }
  return encoded;
}

}  // namespace smelt
