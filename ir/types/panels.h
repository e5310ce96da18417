#ifndef SMELT_IR_TYPES_PANELS_H_
#define SMELT_IR_TYPES_PANELS_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/types/tensor.h"

namespace smelt {

inline constexpr int64_t kQuadBytes = 4;

// Another order for the elements of a dense tensor: for those that `shape` and `strides` reach from
// `offset`. Their first axis is cut into panels of `width`, and within a panel it is the innermost.
// The last panel is padded. With a width of 1, it is a plain transposition.
struct Panels {
  int64_t offset = 0;
  Extents shape;
  Extents strides;
  int64_t width = 1;
  // If it is not 0, each element comes with the three that follow it this far apart.
  int64_t quad_stride = 0;

  // Its first axis numbers the panels.
  Extents PackedShape() const;
  // Whether it takes each element of the tensor exactly once. Any numbers may be asked about.
  bool IsWholeOf(const TensorView& plain) const;

  friend bool operator==(const Panels&, const Panels&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const Panels& panels) {
    return H::combine(std::move(state), panels.offset, panels.shape, panels.strides, panels.width,
                      panels.quad_stride);
  }
};

absl::StatusOr<Tensor> Pack(const TensorView& plain, const Panels& panels, int threads);
// The other way. `panels` must be the whole of `plain`.
void Unpack(const std::byte* packed, const Panels& panels, const TensorView& plain);

}  // namespace smelt

#endif  // SMELT_IR_TYPES_PANELS_H_
