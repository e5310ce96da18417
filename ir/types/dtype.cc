#include "ir/types/dtype.h"

#include "absl/strings/match.h"

namespace smelt {

std::optional<DType> ParseDType(absl::string_view name) {
  for (const DTypeInfo& info : kDTypes) {
    if (absl::EqualsIgnoreCase(name, info.name) || absl::EqualsIgnoreCase(name, info.numpy_name)) {
      return info.dtype;
    }
  }
  return std::nullopt;
}

}  // namespace smelt
