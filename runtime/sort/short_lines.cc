#include "runtime/sort/short_lines.h"

#include <algorithm>

#include "runtime/sort/sort_lines.h"

namespace smelt {
namespace {

// Batcher's odd-even merge sort.
class Network {
 public:
  explicit Network(int count) {
    for (int run = 1; run < count; run *= 2) {
      for (int gap = run; gap > 0; gap /= 2) {
        for (int first = gap % run; first + gap < count; first += 2 * gap) {
          for (int low = first; low < std::min(first + gap, count - gap); ++low) {
            const bool are_merged = (low ^ (low + gap)) < 2 * run;
            if (are_merged)
              exchanges_[size_++] = {static_cast<uint8_t>(low), static_cast<uint8_t>(low + gap)};
          }
        }
      }
    }
  }

  absl::Span<const Exchange> exchanges() const { return {exchanges_.data(), size_}; }

 private:
  // As many as the longest line takes.
  std::array<Exchange, 543> exchanges_ = {};
  size_t size_ = 0;
};

template <typename Bits, typename Key>
int64_t SortLinesOf(void (*sort)(ShortLines<Key>&, KeyCode<Key>, absl::Span<const Exchange>),
                    std::byte* const* buffers, const int64_t* sizes, int64_t begin, int64_t end) {
  constexpr int kShift = 8 * (sizeof(Key) - sizeof(Bits));
  const int64_t count = sizes[kSortCount];
  const int64_t start = sizes[kSortStart];
  const int64_t length = sizes[kSortLength];
  const Key flip = (sizes[kSortFlags] & kLastFirst) != 0 ? ~Key{0} : 0;
  const KeyCode<Key> code(static_cast<DType>(sizes[kSortDType]), sizes[kSortFlags]);
  const Network network(static_cast<int>(count));
  const std::byte* const operand = buffers[kSortOperand];
  std::byte* const result = buffers[kSortResult];
  ShortLines<Key> lines = {.count = count, .has_indices = (sizes[kSortFlags] & kGivesIndices) != 0};
  const auto for_each = [&](int64_t places, const auto& visit) {
    for (int64_t place = 0; place < places; ++place) {
#pragma GCC unroll 4
      for (int line = 0; line < kLinesAtOnce; ++line)
        visit(place, line, ((begin + line) * places) + place);
    }
  };
  for (; begin + kLinesAtOnce <= end; begin += kLinesAtOnce) {
    for_each(count, [&](int64_t place, int line, int64_t at) {
      lines.keys[place][line] = Key{LoadAt<Bits>(operand, at)} << kShift;
    });
    for (int64_t place = 0; lines.has_indices && place < count; ++place)
      lines.indices[place].fill(place ^ flip);
    sort(lines, code, network.exchanges());
    if (lines.has_indices) {
      for_each(length, [&](int64_t place, int line, int64_t at) {
        StoreAt<int64_t>(result, at, lines.indices[start + place][line] ^ flip);
      });
    } else {
      for_each(length, [&](int64_t place, int line, int64_t at) {
        StoreAt<Bits>(result, at, lines.keys[start + place][line] >> kShift);
      });
    }
  }
  return begin;
}

}  // namespace

int64_t SortShortLines(const ShortSorts& sorts, std::byte* const* buffers, const int64_t* sizes,
                       int64_t begin, int64_t end) {
  const int longest = kLongestShortLine / ((sizes[kSortFlags] & kGivesIndices) != 0 ? 2 : 1);
  if (end - begin < kLinesAtOnce || sizes[kSortCount] > longest ||
      sizes[kSortStart] + sizes[kSortLength] > sizes[kSortCount])
    return begin;
  const int bytes = ByteSize(static_cast<DType>(sizes[kSortDType]));
  if (bytes == 1) return SortLinesOf<uint8_t>(sorts.narrow, buffers, sizes, begin, end);
  if (bytes == 2) return SortLinesOf<uint16_t>(sorts.narrow, buffers, sizes, begin, end);
  if (bytes == 4) return SortLinesOf<uint32_t>(sorts.narrow, buffers, sizes, begin, end);
  return SortLinesOf<uint64_t>(sorts.wide, buffers, sizes, begin, end);
}

}  // namespace smelt
