// Sorts several short lines at once, with a line in each lane of a vector.

#ifndef SMELT_RUNTIME_SORT_SHORT_LINES_H_
#define SMELT_RUNTIME_SORT_SHORT_LINES_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>

#include "runtime/sort/sort_keys.h"
#include "runtime/sort/sort_lines.h"

namespace smelt {

inline constexpr int kLongestShortLine = 64;
inline constexpr int kLinesAtOnce = 16;

// Batcher's odd-even merge sort: the pairs of places to put in order, one after another.
class SortingNetwork {
 public:
  struct Pair {
    uint8_t low;
    uint8_t high;
  };

  explicit SortingNetwork(int count) {
    for (int run = 1; run < count; run *= 2) {
      for (int gap = run; gap > 0; gap /= 2) {
        for (int first = gap % run; first + gap < count; first += 2 * gap) {
          for (int low = first; low < std::min(first + gap, count - gap); ++low) {
            const bool are_merged = (low ^ (low + gap)) < 2 * run;
            if (are_merged)
              pairs_[size_++] = {static_cast<uint8_t>(low), static_cast<uint8_t>(low + gap)};
          }
        }
      }
    }
  }

  const Pair* begin() const { return pairs_.data(); }
  const Pair* end() const { return pairs_.data() + size_; }

 private:
  // As many as the longest line takes.
  std::array<Pair, 543> pairs_ = {};
  int size_ = 0;
};

// Its functions are inlined, so that they get the instructions of their caller.
template <typename Bits, bool kWithIndices>
class ShortLines {
 public:
  // Longer lines are sorted more quickly one by one.
  static constexpr int kLongest = kWithIndices ? kLongestShortLine / 2 : kLongestShortLine;

  // `sizes` are as SortSize numbers them.
  explicit ShortLines(const int64_t* sizes)
      : code_(static_cast<DType>(sizes[kSortDType]), sizes[kSortFlags]),
        count_(sizes[kSortCount]),
        start_(sizes[kSortStart]),
        length_(sizes[kSortLength]),
        index_flip_((sizes[kSortFlags] & kLastFirst) != 0 ? kLongest - 1 : 0),
        network_(static_cast<int>(count_)) {}

  // Sorts kLinesAtOnce of them.
  [[gnu::always_inline]] void Sort(const std::byte* lines, std::byte* results) {
    // Copies tell the compiler that no store changes them.
    const KeyCode<Bits> code = code_;
    const int64_t count = count_;
    const int64_t length = length_;
    for (int64_t place = 0; place < count; ++place) {
      for (int line = 0; line < kLinesAtOnce; ++line) {
        const auto element = LoadAt<Bits>(lines, (line * count) + place);
        keys_[place][line] = kWithIndices ? code.RankOf(element) : code.KeyOf(element);
      }
      if (kWithIndices) indices_[place].fill(place ^ index_flip_);
    }
    for (const auto [low, high] : network_) Order(low, high);
    for (int64_t place = 0; place < length; ++place) {
      std::array<std::conditional_t<kWithIndices, int64_t, Bits>, kLinesAtOnce> found = {};
      for (int line = 0; line < kLinesAtOnce; ++line) {
        found[line] = kWithIndices ? indices_[start_ + place][line] ^ index_flip_
                                   : code.ElementOf(static_cast<Bits>(keys_[start_ + place][line]));
      }
      for (int line = 0; line < kLinesAtOnce; ++line)
        StoreAt(results, (line * length) + place, found[line]);
    }
  }

 private:
  using Key = std::conditional_t<sizeof(Bits) == 8, uint64_t, uint32_t>;
  using Row = std::array<Key, kLinesAtOnce>;

  [[gnu::always_inline]] void Order(int low, int high) {
    const Row a = keys_[low];
    const Row b = keys_[high];
    for (int line = 0; line < kLinesAtOnce; ++line) keys_[low][line] = std::min(a[line], b[line]);
    for (int line = 0; line < kLinesAtOnce; ++line) keys_[high][line] = std::max(a[line], b[line]);
    if (!kWithIndices) return;
    Row swapped = {};
#pragma GCC unroll 1
    for (int line = 0; line < kLinesAtOnce; ++line) {
      const Key i = indices_[low][line];
      const Key j = indices_[high][line];
      const Key swaps = Key{b[line] < a[line]} | (Key{b[line] == a[line]} & Key{j < i});
      swapped[line] = (i ^ j) & (0 - swaps);
    }
    for (int line = 0; line < kLinesAtOnce; ++line) indices_[low][line] ^= swapped[line];
    for (int line = 0; line < kLinesAtOnce; ++line) indices_[high][line] ^= swapped[line];
  }

  alignas(64) std::array<Row, kLongest> keys_ = {};
  std::array<Row, kWithIndices ? kLongest : 1> indices_ = {};
  KeyCode<Bits> code_;
  int64_t count_;
  int64_t start_;
  int64_t length_;
  Key index_flip_;
  SortingNetwork network_;
};

}  // namespace smelt

#endif  // SMELT_RUNTIME_SORT_SHORT_LINES_H_
