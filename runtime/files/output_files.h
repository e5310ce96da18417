#ifndef SMELT_RUNTIME_FILES_OUTPUT_FILES_H_
#define SMELT_RUNTIME_FILES_OUTPUT_FILES_H_

#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace smelt {

// Files that appear whole or not at all. Each is written under a temporary name and renamed by
// Commit, so one that it replaces stays valid for whoever has it mapped.
class OutputFiles {
 public:
  using Writer = absl::FunctionRef<absl::Status(std::ostream&)>;

  OutputFiles();
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;
  // Removes what was not committed.
  ~OutputFiles();

  // A device or a pipe cannot be replaced, so it is written at once.
  absl::Status Add(const std::string& path, Writer write);
  absl::Status Add(const std::string& path, const std::string& bytes);
  // For files that are written side by side. The stream lasts until Commit, which checks it.
  absl::StatusOr<std::ostream*> Open(const std::string& path);
  absl::Status Commit();

 private:
  struct Pending;

  std::vector<std::unique_ptr<Pending>> pending_;
};

// Makes the folder and those above it, where missing.
absl::Status MakeFolder(const std::string& path);

// A user's name as part of a file's: `/`, `%` and control characters are percent-encoded.
std::string EncodeFileName(absl::string_view name);

}  // namespace smelt

#endif  // SMELT_RUNTIME_FILES_OUTPUT_FILES_H_
