// Copies between any two layouts, in the destination's memory order.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "absl/types/span.h"
#include "ir/types/checked_math.h"
#include "ir/types/tensor.h"

namespace smelt {
namespace {

// A transposition goes by squares of this side, which both views keep in cache. Smaller ones are
// slower, and prefetching gains nothing.
constexpr int64_t kSquareSide = 128;
constexpr int64_t kShortRow = 8;

struct Axis {
  int64_t extent = 1;
  int64_t from_stride = 0;
  int64_t to_stride = 0;
};

// An element count that fits in 64 bits has fewer axes than this that are longer than 1.
using Axes = std::array<Axis, 64>;

template <int kBytes>
void CopyRectangle(Axis row, Axis column, const std::byte* from, std::byte* to) {
  const bool contiguous = row.from_stride == kBytes && row.to_stride == kBytes;
  for (int64_t j = 0; j < column.extent; ++j) {
    const std::byte* source = from + (j * column.from_stride);
    std::byte* destination = to + (j * column.to_stride);
    if (contiguous) {
      std::memcpy(destination, source, row.extent * kBytes);
      continue;
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < row.extent; ++i) {
      std::memcpy(destination + (i * row.to_stride), source + (i * row.from_stride), kBytes);
    }
  }
}

// What every CPU has a register for.
constexpr int kVectorBytes = 16;
using Vector = uint8_t __attribute__((vector_size(kVectorBytes)));

// The elements of both vectors' lower or upper halves, in turns.
template <int kBytes, int kHalf, size_t... kPlaces>
Vector Interleave(Vector a, Vector b, std::index_sequence<kPlaces...> /*bytes*/) {
  return __builtin_shufflevector(a, b,
                                 (kHalf * kVectorBytes / 2) +
                                     (kPlaces / kBytes % 2 * kVectorBytes) +
                                     (kPlaces / kBytes / 2 * kBytes) + (kPlaces % kBytes)...);
}

// As many vectors as each has elements.
template <int kBytes>
void TransposeVectors(const std::byte* from, int64_t from_stride, std::byte* to,
                      int64_t to_stride) {
  constexpr int kSide = kVectorBytes / kBytes;
  constexpr auto kPlaces = std::make_index_sequence<kVectorBytes>();
  std::array<Vector, kSide> rows;
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i) std::memcpy(&rows[i], from + (i * from_stride), kVectorBytes);
#pragma GCC unroll 4
  for (int round = 1; round < kSide; round *= 2) {
    const std::array<Vector, kSide> old = rows;
#pragma GCC unroll 8
    for (int i = 0; i < kSide / 2; ++i) {
      rows[2 * i] = Interleave<kBytes, 0>(old[i], old[i + (kSide / 2)], kPlaces);
      rows[(2 * i) + 1] = Interleave<kBytes, 1>(old[i], old[i + (kSide / 2)], kPlaces);
    }
  }
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i) std::memcpy(to + (i * to_stride), &rows[i], kVectorBytes);
}

// By vectors, as far as the source is contiguous along a column and the destination along a row.
template <int kBytes>
void TransposeRectangle(Axis row, Axis column, const std::byte* from, std::byte* to) {
  constexpr int kSide = kVectorBytes / kBytes;
  if (column.from_stride != kBytes || row.to_stride != kBytes)
    return CopyRectangle<kBytes>(row, column, from, to);
  const int64_t width = row.extent / kSide * kSide;
  const int64_t height = column.extent / kSide * kSide;
  for (int64_t j = 0; j < height; j += kSide) {
    for (int64_t i = 0; i < width; i += kSide) {
      TransposeVectors<kBytes>(from + (i * row.from_stride) + (j * kBytes), row.from_stride,
                               to + (i * kBytes) + (j * column.to_stride), column.to_stride);
    }
  }
  if (width < row.extent) {
    CopyRectangle<kBytes>({row.extent - width, row.from_stride, kBytes},
                          {height, kBytes, column.to_stride}, from + (width * row.from_stride),
                          to + (width * kBytes));
  }
  CopyRectangle<kBytes>(row, {column.extent - height, kBytes, column.to_stride},
                        from + (height * kBytes), to + (height * column.to_stride));
}

template <int kBytes>
void CopyPlane(Axis row, Axis column, const std::byte* from, std::byte* to) {
  const bool transposes =
      column.extent > 1 && (Magnitude(column.from_stride) < Magnitude(row.from_stride) ||
                            Magnitude(column.to_stride) < Magnitude(row.to_stride));
  if (!transposes) return CopyRectangle<kBytes>(row, column, from, to);
  const int64_t width = column.extent < kShortRow ? 2 * kSquareSide : kSquareSide;
  for (int64_t j = 0; j < column.extent; j += kSquareSide) {
    const int64_t height = std::min(kSquareSide, column.extent - j);
    for (int64_t i = 0; i < row.extent; i += width) {
      const std::byte* source = from + (i * row.from_stride) + (j * column.from_stride);
      std::byte* destination = to + (i * row.to_stride) + (j * column.to_stride);
      TransposeRectangle<kBytes>({std::min(width, row.extent - i), row.from_stride, row.to_stride},
                                 {height, column.from_stride, column.to_stride}, source,
                                 destination);
    }
  }
}

void CopyAxes(absl::Span<const Axis> axes, int bytes, const std::byte* from, std::byte* to) {
  if (axes.size() == 2) {
    constexpr std::array kByLog2Bytes = {CopyPlane<1>, CopyPlane<2>, CopyPlane<4>, CopyPlane<8>,
                                         CopyPlane<16>};
    kByLog2Bytes[std::countr_zero(static_cast<unsigned>(bytes))](axes[0], axes[1], from, to);
    return;
  }
  const Axis outer = axes.back();
  axes.remove_suffix(1);
  for (int64_t i = 0; i < outer.extent; ++i) {
    CopyAxes(axes, bytes, from + (i * outer.from_stride), to + (i * outer.to_stride));
  }
}

// Joins each axis to the one before where both views allow it. Returns how many are left.
int Collapse(absl::Span<Axis> axes) {
  int count = 0;
  for (const Axis axis : axes) {
    Axis* inner = count > 0 ? &axes[count - 1] : nullptr;
    if (inner != nullptr &&
        CheckedMultiply(inner->from_stride, inner->extent) == axis.from_stride &&
        CheckedMultiply(inner->to_stride, inner->extent) == axis.to_stride) {
      inner->extent *= axis.extent;
    } else {
      axes[count++] = axis;
    }
  }
  return count;
}

}  // namespace

void CopyElements(const TensorView& from, const TensorView& to, int64_t part, int64_t parts) {
  if (from.size() == 0) return;
  Axes axes;
  int count = 0;
  for (int axis = 0; axis < from.rank(); ++axis) {
    if (from.shape[axis] == 1) continue;
    axes[count++] = {from.shape[axis], from.strides[axis], to.strides[axis]};
  }
  std::sort(axes.begin(), axes.begin() + count, [](const Axis& a, const Axis& b) {
    return Magnitude(a.to_stride) < Magnitude(b.to_stride);
  });
  count = Collapse(absl::MakeSpan(axes.data(), count));
  while (count < 2) axes[count++] = {};

  // The innermost plane has the destination's fastest axis, and the source's among the others.
  auto* const fastest =
      std::min_element(&axes[1], axes.data() + count, [](const Axis& a, const Axis& b) {
        return Magnitude(a.from_stride) < Magnitude(b.from_stride);
      });
  std::rotate(&axes[1], fastest, fastest + 1);
  // A short row would leave the time to the loops around it.
  if (axes[0].extent < kShortRow && axes[1].extent > axes[0].extent) std::swap(axes[0], axes[1]);

  // The outermost axis that is long enough is cut, or else the longest.
  Axis* cut = axes.data();
  for (Axis& axis : absl::MakeSpan(axes.data(), count)) {
    if (axis.extent >= std::min(cut->extent, parts * kSquareSide)) cut = &axis;
  }
  const int64_t length = (cut->extent + parts - 1) / parts;
  const int64_t first = part * length;
  if (first >= cut->extent) return;
  cut->extent = std::min(length, cut->extent - first);
  CopyAxes(absl::MakeSpan(axes.data(), count), ByteSize(from.dtype),
           from.data + (first * cut->from_stride), to.data + (first * cut->to_stride));
}

}  // namespace smelt
