#ifndef SMELT_IR_TYPES_TENSOR_H_
#define SMELT_IR_TYPES_TENSOR_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "ir/types/scalar.h"
#include "ir/types/tensor_type.h"

namespace smelt {

inline constexpr int kCacheLine = 64;

using Extents = absl::InlinedVector<int64_t, 8>;

// Elements in someone else's memory. Strides are in bytes and may be negative, zero or unaligned.
struct TensorView {
  DType dtype = DType::kF32;
  Extents shape;
  Extents strides;
  std::byte* data = nullptr;
  // The GPU whose memory `data` is in. Only a context for a GPU takes such a view.
  std::optional<int> gpu;

  int rank() const { return static_cast<int>(shape.size()); }
  int64_t size() const;
  TensorType type() const;

  // Whether the elements lie as `layout` says. Strides that reach no second element do not count.
  bool HasLayout(Layout layout) const;

  // By position in row-major order, whatever the strides.
  Scalar Get(int64_t index) const;
  void Set(int64_t index, const Scalar& value) const;
};

// Byte strides without gaps. kStrided counts as row-major.
Extents DenseStrides(DType dtype, const Extents& shape, Layout layout = Layout::kRowMajor);
void SetDenseStrides(Layout layout, TensorView& view);

// Nothing if a size is negative or the product overflows.
std::optional<int64_t> DenseBytes(DType dtype, const Extents& shape);

// Refuses a caller's view whose sizes or strides cannot describe memory. `data` is not looked at.
absl::Status CheckView(const TensorView& view);

// The bytes that a view reaches, as offsets from its `data`. It is empty if the view is.
struct ByteRange {
  int64_t begin = 0;
  int64_t end = 0;
};
// Nothing if an offset is beyond any address space.
std::optional<ByteRange> Reach(const TensorView& view);

// Copies between views of one dtype and shape that do not overlap. Allocates nothing. The work may
// be cut into several parts, of which this does one.
void CopyElements(const TensorView& from, const TensorView& to, int64_t part = 0,
                  int64_t parts = 1);

// A view that keeps its memory alive. Copies share the elements.
struct Tensor : TensorView {
  std::shared_ptr<void> owner;

  // Dense, zeroed and aligned to a cache line. Fails if the size overflows or memory runs out.
  static absl::StatusOr<Tensor> Allocate(DType dtype, const Extents& shape,
                                         Layout layout = Layout::kRowMajor);
  // One element seen at every position, through zero strides.
  static Tensor Filled(DType dtype, const Extents& shape, const Scalar& value);
  // A copy in memory of its own.
  static absl::StatusOr<Tensor> CopyOf(const TensorView& view, Layout layout = Layout::kRowMajor);
  // `tensor` itself if it has the layout, otherwise a copy that does.
  static absl::StatusOr<Tensor> WithLayout(const Tensor& tensor, Layout layout);
};

// Zeroed memory aligned to a cache line. Large blocks ask for huge pages, which spare the TLB.
absl::StatusOr<std::shared_ptr<void>> AllocateBytes(int64_t bytes);

inline std::vector<TensorView> ViewsOf(const std::vector<Tensor>& tensors) {
  return {tensors.begin(), tensors.end()};
}

}  // namespace smelt

#endif  // SMELT_IR_TYPES_TENSOR_H_
