#ifndef SMELT_RUNTIME_FILES_INPUT_FILE_H_
#define SMELT_RUNTIME_FILES_INPUT_FILE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace smelt {

// A file's bytes, read-only. Copies share them.
struct InputFile {
  // For messages.
  std::string name;
  absl::string_view bytes;
  std::shared_ptr<void> owner;
  // Whether it is a mapping that stays as it is, whatever is done to the file.
  bool is_shared = false;

  // A mapping costs no copy, but ends the process if the file is cut short while it is in use.
  // Sharing is safe from that. It is tried first for a large file, where the system allows it.
  enum class Access : uint8_t { kMap, kShareOrMap, kShareOrRead };

  // Is asked as a file is read into memory, with the start of it and the size that it is known to
  // have at least.
  using SizeCheck = std::function<absl::Status(absl::string_view start, int64_t size)>;

  // A pipe is always read to its end. With no `check`, the default limit on files applies.
  static absl::StatusOr<InputFile> Open(const std::string& path, Access access = Access::kMap,
                                        const SizeCheck& check = nullptr);

  // Opens `relative`, which must lead to a regular file in or below the folder of the file
  // `anchor`, once `..` and symbolic links are followed. If `anchor` is a link, a link beside it
  // may also lead to the folder that it leads to.
  static absl::StatusOr<InputFile> OpenBeside(const std::string& anchor,
                                              const std::string& relative,
                                              Access access = Access::kMap);

  // Gives back the memory of some of the bytes, if it has an owner. Unless the file is mapped, they
  // are then lost.
  void Release(absl::string_view part) const;
};

}  // namespace smelt

#endif  // SMELT_RUNTIME_FILES_INPUT_FILE_H_
