#include "runtime/sort/counted_lines.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "runtime/sort/sort_keys.h"

namespace smelt {
namespace {

// With fewer, a line is sorted sooner than its counts are swept.
constexpr int64_t kLeastElementsPerKey = 16;
static_assert(kLeastElementsPerKey * SortKeyBytes(DType::kU8, false) >= sizeof(uint32_t),
              "the memory of a line's keys must hold the counts");

template <typename Bits>
void FillRun(std::byte* result, int64_t begin, int64_t end, Bits element) {
  constexpr int64_t kInWord = sizeof(uint64_t) / sizeof(Bits);
  const uint64_t word = ~uint64_t{0} / std::numeric_limits<Bits>::max() * element;
  for (; begin + kInWord <= end; begin += kInWord)
    StoreAt(result + (begin * sizeof(Bits)), 0, word);
  for (; begin < end; ++begin) StoreAt(result, begin, element);
}

template <typename Bits>
bool SortCounted(const int64_t* sizes, const std::byte* line, std::byte* memory,
                 std::byte* result) {
  constexpr int64_t kKeys = int64_t{1} << (8 * sizeof(Bits));
  const int64_t count = sizes[kSortCount];
  const int64_t start = sizes[kSortStart];
  const int64_t end = start + sizes[kSortLength];
  // A few places are found sooner by sampling.
  if (3 * (end - start) <= count) return false;
  if (count < kLeastElementsPerKey * kKeys || count > std::numeric_limits<uint32_t>::max() ||
      end > count)
    return false;

  const auto dtype = static_cast<DType>(sizes[kSortDType]);
  const bool gives_indices = (sizes[kSortFlags] & kGivesIndices) != 0;
  // The indices of floats would have to merge both zeros, and all NaNs.
  if (gives_indices && IsFloat(dtype)) return false;

  auto* const counts = reinterpret_cast<uint32_t*>(memory);
  std::fill_n(counts, kKeys, 0);
  for (int64_t i = 0; i < count; ++i) ++counts[LoadAt<Bits>(line, i)];

  // Each count becomes the first place of its element.
  const KeyCode<Bits> code(dtype, sizes[kSortFlags]);
  int64_t place = 0;
  for (int64_t key = 0; key < kKeys; ++key) {
    const Bits element = code.ElementOf(static_cast<Bits>(key));
    const int64_t first = std::max(place, start);
    place += std::exchange(counts[element], static_cast<uint32_t>(place));
    if (!gives_indices) FillRun(result, first - start, std::min(place, end) - start, element);
  }
  const bool last_first = (sizes[kSortFlags] & kLastFirst) != 0;
  for (int64_t i = 0; gives_indices && i < count; ++i) {
    const int64_t index = last_first ? count - 1 - i : i;
    const int64_t own = counts[LoadAt<Bits>(line, index)]++;
    if (own >= start && own < end) StoreAt(result, own - start, index);
  }
  return true;
}

}  // namespace

bool SortByCounting(const int64_t* sizes, const std::byte* line, std::byte* memory,
                    std::byte* result) {
  const int bytes = ByteSize(static_cast<DType>(sizes[kSortDType]));
  if (bytes == 1) return SortCounted<uint8_t>(sizes, line, memory, result);
  return bytes == 2 && SortCounted<uint16_t>(sizes, line, memory, result);
}

}  // namespace smelt
