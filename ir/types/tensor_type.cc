#include "ir/types/tensor_type.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/types/text.h"

namespace smelt {

Dim ElementCount(const Shape& shape) {
  // An empty tensor has no elements, however large its other sizes are.
  Dim count = std::ranges::count(shape, Dim(0)) > 0 ? 0 : 1;
  for (const Dim& dim : shape) count *= dim;
  return count;
}

Dim ByteSize(const TensorType& type) { return ElementCount(type.shape) * ByteSize(type.dtype); }

std::string ToString(const TensorType& type) {
  const auto append = [](std::string* text, const Dim& dim) { *text += Printable(dim.ToString()); };
  return absl::StrCat(Name(type.dtype), "[", absl::StrJoin(type.shape, ",", append), "]");
}

}  // namespace smelt
