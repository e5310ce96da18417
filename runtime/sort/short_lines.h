// Sorts several short lines at once, with a line in each lane of a vector.

#ifndef SMELT_RUNTIME_SORT_SHORT_LINES_H_
#define SMELT_RUNTIME_SORT_SHORT_LINES_H_

#include <array>
#include <cstdint>

#include "absl/types/span.h"
#include "runtime/sort/sort_keys.h"

namespace smelt {

inline constexpr int kLinesAtOnce = 16;
// Longer lines are sorted more quickly one by one, and with indices so are those half as long.
inline constexpr int kLongestShortLine = 64;

// Two places to put in order.
struct Exchange {
  uint8_t low;
  uint8_t high;
};

// Narrower elements lie in the high bits of a Key, where a KeyCode expects their sign.
template <typename Key>
struct ShortLines {
  using Row = std::array<Key, kLinesAtOnce>;

  // A row for each place.
  alignas(64) std::array<Row, kLongestShortLine> keys = {};
  std::array<Row, kLongestShortLine / 2> indices = {};
  int64_t count = 0;
  bool has_indices = false;
};

// They sort the keys, or else the indices by their keys, with one set of instructions.
struct ShortSorts {
  void (*narrow)(ShortLines<uint32_t>&, KeyCode<uint32_t>, absl::Span<const Exchange>);
  void (*wide)(ShortLines<uint64_t>&, KeyCode<uint64_t>, absl::Span<const Exchange>);
};

// Takes the arguments of kSortRoutine, and returns the first line that it leaves.
int64_t SortShortLines(const ShortSorts& sorts, std::byte* const* buffers, const int64_t* sizes,
                       int64_t begin, int64_t end);

}  // namespace smelt

#endif  // SMELT_RUNTIME_SORT_SHORT_LINES_H_
