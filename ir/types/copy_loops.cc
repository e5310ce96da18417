#include "ir/types/copy_loops.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "ir/types/tensor.h"

namespace smelt {
namespace {

constexpr int kVectorBytes = 16;
using Vector = uint8_t __attribute__((vector_size(kVectorBytes)));

template <typename Move>
void MoveEach(CopyAxis inner, CopyAxis outer, const std::byte* from, std::byte* to, Move move) {
  for (int64_t j = 0; j < outer.extent; ++j) {
    const std::byte* source = from + (j * outer.from_stride);
    std::byte* target = to + (j * outer.to_stride);
#pragma GCC unroll 4
    for (int64_t i = 0; i < inner.extent; ++i)
      move(source + (i * inner.from_stride), target + (i * inner.to_stride));
  }
}

// For elements of at least kBytes and under twice as many.
template <int kBytes>
void CopyShortElements(CopyAxis inner, CopyAxis outer, int64_t bytes, const std::byte* from,
                       std::byte* to) {
  const auto move = [](const std::byte* source, std::byte* target) {
    std::memcpy(target, source, kBytes);
  };
  if (kBytes == 1 || bytes == kBytes) return MoveEach(inner, outer, from, to, move);
  MoveEach(inner, outer, from, to,
           [move, rest = bytes - kBytes](const std::byte* source, std::byte* target) {
             move(source, target);
             move(source + rest, target + rest);
           });
}

// Eight bytes at a time. The last step may overlap the one before it.
template <int kBytes>
void CopyReversed(CopyAxis inner, CopyAxis outer, const std::byte* from, std::byte* to) {
  const auto move = [](const std::byte* source, std::byte* target) {
    constexpr uint64_t kEvenPairs = 0x0000'ffff'0000'ffff;
    uint64_t word = 0;
    std::memcpy(&word, source + kBytes - sizeof word, sizeof word);
    word = kBytes == 1 ? __builtin_bswap64(word) : std::rotl(word, 32);
    if (kBytes == 2) word = ((word & kEvenPairs) << 16) | ((word >> 16) & kEvenPairs);
    std::memcpy(target, &word, sizeof word);
  };
  const int64_t last = (inner.extent * kBytes) - 8;
  for (int64_t j = 0; j < outer.extent; ++j) {
    const std::byte* source = from + (j * outer.from_stride);
    std::byte* target = to + (j * outer.to_stride);
#pragma GCC unroll 4
    for (int64_t i = 0; i < last; i += 8) move(source - i, target + i);
    move(source - last, target + last);
  }
}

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
void TransposeVectors(const int64_t* sources, const int64_t* targets, const std::byte* from,
                      std::byte* to) {
  constexpr int kSide = kVectorBytes / kBytes;
  constexpr auto kPlaces = std::make_index_sequence<kVectorBytes>();
  std::array<Vector, kSide> rows;
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i) std::memcpy(&rows[i], from + sources[i], kVectorBytes);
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
  for (int i = 0; i < kSide; ++i) std::memcpy(to + targets[i], &rows[i], kVectorBytes);
}

// The last square in each direction may overlap the one before it.
template <int kBytes>
void TransposeSquares(absl::Span<const int64_t> sources, absl::Span<const int64_t> targets,
                      const std::byte* from, std::byte* to) {
  constexpr int kSide = kVectorBytes / kBytes;
  for (int64_t column = 0; column < std::ssize(targets); column += kSide) {
    const int64_t j = std::min(column, std::ssize(targets) - kSide);
    // Stores may alias the table, so the loop below would read it again and again.
    std::array<int64_t, kSide> own;
    std::copy_n(&targets[j], kSide, own.begin());
    const auto square = [&](int64_t i) {
      TransposeVectors<kBytes>(&sources[i], own.data(), from + (j * kBytes), to + (i * kBytes));
    };
    const int64_t last = std::ssize(sources) - kSide;
    for (int64_t i = 0; i < last; i += kSide) square(i);
    square(last);
  }
}

int Log2(int64_t bytes) { return std::bit_width(static_cast<uint64_t>(bytes)) - 1; }

}  // namespace

void PrefetchRun(const std::byte* first, int64_t bytes) {
  constexpr int kIntoSecondLevel = 2;
  for (int64_t i = 0; i < bytes; i += kCacheLine)
    __builtin_prefetch(first + i, 0, kIntoSecondLevel);
  __builtin_prefetch(first + bytes - 1, 0, kIntoSecondLevel);
}

void CopyRectangle(CopyAxis inner, CopyAxis outer, int64_t bytes, const std::byte* from,
                   std::byte* to) {
  constexpr std::array kShort = {CopyShortElements<1>,  CopyShortElements<2>,
                                 CopyShortElements<4>,  CopyShortElements<8>,
                                 CopyShortElements<16>, CopyShortElements<32>};
  constexpr std::array kReversed = {CopyReversed<1>, CopyReversed<2>, CopyReversed<4>};
  if (inner.to_stride == bytes && inner.from_stride == bytes)
    bytes *= std::exchange(inner, std::exchange(outer, {1, 0, 0})).extent;
  const auto size = static_cast<size_t>(Log2(bytes));
  if (inner.to_stride == bytes && inner.from_stride == -bytes && bytes == int64_t{1} << size &&
      size < kReversed.size() && inner.extent * bytes >= 8)
    return kReversed[size](inner, outer, from, to);
  if (size < kShort.size()) return kShort[size](inner, outer, bytes, from, to);
  MoveEach(inner, outer, from, to, [bytes](const std::byte* source, std::byte* target) {
    std::memcpy(target, source, bytes);
  });
}

int64_t LeastTransposedSide(int64_t bytes) {
  return bytes < kVectorBytes && kVectorBytes % bytes == 0 ? kVectorBytes / bytes : INT64_MAX;
}

void TransposeRectangle(absl::Span<const int64_t> sources, absl::Span<const int64_t> targets,
                        int64_t bytes, const std::byte* from, std::byte* to) {
  constexpr std::array kBySize = {TransposeSquares<1>, TransposeSquares<2>, TransposeSquares<4>,
                                  TransposeSquares<8>};
  kBySize[Log2(bytes)](sources, targets, from, to);
}

}  // namespace smelt
