#include "frontends/data/narrowing.h"

#include <cmath>
#include <cstring>

#include "frontends/npy/npy.h"
#include "ir/types/status.h"

namespace smelt {

absl::StatusOr<Tensor> NarrowedToF32(const Tensor& wide) {
  const Layout layout = NearestDenseLayout(wide);
  SMELT_ASSIGN_OR_RETURN(const Tensor dense, Tensor::WithLayout(wide, layout));
  SMELT_ASSIGN_OR_RETURN(Tensor narrow, Tensor::Allocate(DType::kF32, wide.shape, layout));
  for (int64_t i = 0, size = wide.size(); i < size; ++i) {
    double element = 0;
    std::memcpy(&element, dense.data + (i * sizeof(element)), sizeof(element));
    const auto rounded = static_cast<float>(element);
    if (std::isinf(rounded) && !std::isinf(element)) return UserError("f32 cannot hold ", element);
    std::memcpy(narrow.data + (i * sizeof(rounded)), &rounded, sizeof(rounded));
  }
  return narrow;
}

}  // namespace smelt
