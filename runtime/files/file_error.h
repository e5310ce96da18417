#ifndef SMELT_RUNTIME_FILES_FILE_ERROR_H_
#define SMELT_RUNTIME_FILES_FILE_ERROR_H_

#include <cerrno>
#include <string>
#include <system_error>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "ir/types/text.h"

namespace smelt {

// Such as "a.npy: cannot read it: No such file or directory".
inline absl::Status FileError(absl::string_view verb, const std::string& path,
                              std::error_code error = {errno, std::generic_category()}) {
  const std::string message =
      absl::StrCat(Printable(path), ": cannot ", verb, " it: ", error.message());
  if (error == std::errc::not_enough_memory) return absl::ResourceExhaustedError(message);
  return absl::UnavailableError(message);
}

}  // namespace smelt

#endif  // SMELT_RUNTIME_FILES_FILE_ERROR_H_
