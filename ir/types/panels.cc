#include "ir/types/panels.h"

#include <algorithm>
#include <future>
#include <map>

#include "ir/types/checked_math.h"
#include "ir/types/status.h"

namespace smelt {
namespace {

// A last axis has the elements of a quad, or just one.
TensorView PackedPart(const TensorView& plain, const Panels& panels) {
  TensorView part = {plain.dtype, panels.shape, panels.strides, plain.data + panels.offset};
  part.shape.push_back(panels.quad_stride != 0 ? kQuadBytes : 1);
  part.strides.push_back(panels.quad_stride);
  return part;
}

// The elements of one panel: where they lie in the plain tensor, and where in the packed one.
std::pair<TensorView, TensorView> ViewsOfPanel(const TensorView& whole, const Panels& panels,
                                               const std::byte* packed, int64_t panel) {
  TensorView plain = PackedPart(whole, panels);
  plain.data += panel * panels.width * panels.strides.front();
  plain.shape.front() = std::min(panels.width, panels.shape.front() - (panel * panels.width));
  TensorView in_panel = {whole.dtype, plain.shape, DenseStrides(whole.dtype, panels.PackedShape())};
  in_panel.data = const_cast<std::byte*>(packed) + (panel * in_panel.strides.front());
  in_panel.strides.front() = in_panel.strides.end()[-2];
  in_panel.strides.erase(in_panel.strides.end() - 2);
  return {plain, in_panel};
}

}  // namespace

Extents Panels::PackedShape() const {
  Extents packed = shape;
  packed.front() = ((shape.front() - 1) / width) + 1;
  packed.push_back(width);
  packed.push_back(quad_stride != 0 ? kQuadBytes : 1);
  return packed;
}

bool Panels::IsWholeOf(const TensorView& plain) const {
  if (offset != 0 || width < 1 || shape.empty() || shape.size() != strides.size() ||
      shape.size() > kMaxRank || std::ranges::min(shape) < 1)
    return false;
  const TensorView part = PackedPart(plain, *this);
  std::multimap<int64_t, int64_t> sizes_by_stride;
  for (int axis = 0; axis < part.rank(); ++axis) {
    if (part.shape[axis] > 1) sizes_by_stride.emplace(part.strides[axis], part.shape[axis]);
  }
  CheckedInt reached = ByteSize(plain.dtype);
  for (const auto& [stride, size] : sizes_by_stride) {
    if (stride != reached) return false;
    reached = CheckedMultiply(reached, size);
  }
  return reached && reached == DenseBytes(plain.dtype, plain.shape) &&
         DenseBytes(plain.dtype, PackedShape());
}

absl::StatusOr<Tensor> Pack(const TensorView& plain, const Panels& panels, int threads) {
  constexpr int64_t kElementsPerThread = 1 << 17;
  SMELT_ASSIGN_OR_RETURN(Tensor packed, Tensor::Allocate(plain.dtype, panels.PackedShape()));
  const int64_t count = packed.shape.front();
  const int64_t shares =
      std::min({int64_t{threads}, count, 1 + (packed.size() / kElementsPerThread)});
  const auto copy_share = [&](int64_t share) {
    for (int64_t panel = count * share / shares; panel < count * (share + 1) / shares; ++panel) {
      const auto [from, to] = ViewsOfPanel(plain, panels, packed.data, panel);
      CopyElements(from, to);
    }
  };
  std::vector<std::future<void>> others;
  others.reserve(shares);
  for (int64_t share = 1; share < shares; ++share) others.push_back(std::async(copy_share, share));
  copy_share(0);
  for (std::future<void>& other : others) other.get();
  return packed;
}

void Unpack(const std::byte* packed, const Panels& panels, const TensorView& plain) {
  const int64_t count = panels.PackedShape().front();
  for (int64_t panel = 0; panel < count; ++panel) {
    const auto [to, from] = ViewsOfPanel(plain, panels, packed, panel);
    CopyElements(from, to);
  }
}

}  // namespace smelt
