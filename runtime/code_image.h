#ifndef SMELT_RUNTIME_CODE_IMAGE_H_
#define SMELT_RUNTIME_CODE_IMAGE_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/plan.h"

namespace smelt {

// Machine code in pages of its own, executable and never writable again, until the last copy goes.
class CodeImage {
 public:
  static absl::StatusOr<CodeImage> Map(absl::Span<const std::byte> code);

  KernelFunction function(int64_t entry) const;

 private:
  std::shared_ptr<std::byte> pages_;
};

}  // namespace smelt

#endif  // SMELT_RUNTIME_CODE_IMAGE_H_
