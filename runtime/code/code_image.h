#ifndef SMELT_RUNTIME_CODE_CODE_IMAGE_H_
#define SMELT_RUNTIME_CODE_CODE_IMAGE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/plan.h"

namespace smelt {

inline constexpr const char* kSymbolsVariable = "SMELT_SYMBOLS";

// Machine code in pages of its own, executable and never writable again, until the last copy goes.
class CodeImage {
 public:
  static absl::StatusOr<CodeImage> Map(absl::Span<const std::byte> code);
  // If the environment variable SMELT_SYMBOLS names a folder, the pages are those of a library that
  // is written there, and left for profilers to read.
  static absl::StatusOr<CodeImage> Load(const Plan& plan);

  KernelFunction function(int64_t entry) const;

 private:
  static absl::StatusOr<CodeImage> OpenAsLibrary(const Plan& plan, const std::string& folder);

  std::shared_ptr<std::byte> pages_;
};

}  // namespace smelt

#endif  // SMELT_RUNTIME_CODE_CODE_IMAGE_H_
