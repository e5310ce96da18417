#include "runtime/sort/sort_lines.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "runtime/code/cpu_features.h"
#include "runtime/sort/sort_keys.h"

// Highway compiles the rest of this file once for each set of instructions. Only its headers are
// used, under a name that cannot clash with a host's own copy: its library would ask the system
// for a random seed at each line.
#define hwy smelt_highway  // NOLINT(readability-identifier-naming)
#define HWY_COMPILE_ALL_ATTAINABLE
#define HWY_DISABLE_PCLMUL_AES
#define HWY_BROKEN_EMU128 1
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/sort/sort_lines.cc"
// clang-format off
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
#include "hwy/contrib/sort/traits-inl.h"
#include "hwy/contrib/sort/vqsort-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace smelt::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Some keys that hold the places from `first` on.
template <typename Key>
struct Keys {
  Key* keys;
  int64_t count;
  int64_t first = 0;
};

template <typename Key>
HWY_NOINLINE void SortKeys(Key* keys, int64_t count) {
  constexpr int64_t kMostInserted = 8;
  if (count > kMostInserted) {
    using Ascending = hn::detail::TraitsLane<hn::detail::OrderAscending<Key>>;
    return hn::Sort(hn::SortTag<Key>(), hn::detail::SharedTraits<Ascending>(), keys, count,
                    static_cast<Key*>(nullptr));
  }
  for (int64_t i = 1; i < count; ++i) {
    for (int64_t j = i; j > 0 && keys[j] < keys[j - 1]; --j) std::swap(keys[j], keys[j - 1]);
  }
}

// Moves the keys from `low` to `high` to the front.
template <typename Key>
void KeepBetween(Key* keys, int64_t count, Key low, Key high) {
  const hn::ScalableTag<Key> tag;
  const auto lanes = static_cast<int64_t>(hn::Lanes(tag));
  int64_t kept = 0;
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    const auto some = hn::LoadU(tag, keys + i);
    const auto stays = hn::Not(hn::Gt(hn::Sub(some, hn::Set(tag, low)), hn::Set(tag, high - low)));
    hn::StoreU(hn::Compress(some, stays), tag, keys + kept);
    kept += hn::CountTrue(tag, stays);
  }
  for (; i < count; ++i) {
    if (keys[i] >= low && keys[i] <= high) keys[kept++] = keys[i];
  }
}

// After Floyd and Rivest: a sorted sample tells between which keys the places from `begin` up to
// `end` most likely lie. Keys that differ only within `ties` stay together.
template <typename Key>
Keys<Key> Narrowed(const Keys<Key>& all, int64_t begin, int64_t end, Key ties) {
  constexpr int64_t kMostSamples = 1024;
  constexpr uint64_t kScrambler = 0x9e3779b97f4a7c15;
  const auto size = static_cast<double>(all.count);
  const int64_t count = std::min(static_cast<int64_t>(std::cbrt(size * size)), kMostSamples);
  const int64_t spacing = all.count / count;
  std::array<Key, kMostSamples> sample;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (int64_t i = 0; i < count; ++i)
    sample[i] = all.keys[(i * spacing) + (((i * kScrambler) >> 32) * spacing >> 32)];
  SortKeys(sample.data(), count);

  // Three standard deviations.
  const auto margin = static_cast<int64_t>(1.5 * std::sqrt(static_cast<double>(count))) + 1;
  const int64_t below = ((begin - all.first) * count / all.count) - margin;
  const int64_t above = ((end - all.first) * count / all.count) + margin;
  const Key low = below < 0 ? 0 : sample[below] & ~ties;
  const Key high = above >= count ? std::numeric_limits<Key>::max() : sample[above] | ties;

  int64_t before = 0;
  int64_t after = 0;
  for (int64_t i = 0; i < all.count; ++i) {
    before += all.keys[i] < low ? 1 : 0;
    after += all.keys[i] > high ? 1 : 0;
  }
  if (all.first + before > begin || all.first + all.count - after < end) return all;
  KeepBetween(all.keys, all.count, low, high);
  return {all.keys, all.count - before - after, all.first + before};
}

// Sorts no more than it takes to find the places from `begin` up to `end`.
template <typename Key>
Keys<Key> Selected(Keys<Key> keys, int64_t begin, int64_t end, Key ties) {
  constexpr int64_t kFewestNarrowed = 512;
  while (keys.count >= std::max(kFewestNarrowed, 3 * (end - begin))) {
    const int64_t before = keys.count;
    keys = Narrowed(keys, begin, end, ties);
    if (4 * keys.count > 3 * before) break;
  }
  SortKeys(keys.keys, keys.count);
  return keys;
}

template <typename Bits>
class LineSorter {
 public:
  explicit LineSorter(const int64_t* sizes)
      : code_(static_cast<DType>(sizes[kSortDType]), sizes[kSortFlags]),
        count_(sizes[kSortCount]),
        length_(sizes[kSortLength]),
        start_(sizes[kSortStart]),
        end_(std::clamp(start_ + length_, start_, std::max(start_, count_))),
        index_bits_(std::bit_width<uint64_t>(std::max<int64_t>(count_ - 1, 0))),
        index_flip_((sizes[kSortFlags] & kLastFirst) != 0 ? index_mask() : 0) {}

  void SortElements(const std::byte* line, std::byte* memory, std::byte* result) const {
    using Key = std::conditional_t<sizeof(Bits) == 8, uint64_t, uint32_t>;
    // Copies tell the compiler that no store changes them.
    const KeyCode<Bits> code = code_;
    const int64_t count = count_;
    const int64_t found = end_ - start_;
    Key* const keys = reinterpret_cast<Key*>(memory);
    for (int64_t i = 0; i < count; ++i) keys[i] = code.KeyOf(LoadAt<Bits>(line, i));
    if (found > 0) {
      const Key* const places =
          keys + (start_ - Selected<Key>({keys, count}, start_, end_, 0).first);
      for (int64_t i = 0; i < found; ++i)
        StoreAt(result, i, code.ElementOf(static_cast<Bits>(places[i])));
    }
    for (int64_t i = found; i < length_; ++i)
      StoreAt(result, i, code.ElementOf(std::numeric_limits<Bits>::max()));
  }

  // A key has the index in its low bits, and above them as many of the element's as fit.
  void SortIndices(const std::byte* line, std::byte* memory, std::byte* result) const {
    const KeyCode<Bits> code = code_;
    const int64_t count = count_;
    const int64_t found = end_ - start_;
    const uint64_t mask = index_mask();
    const uint64_t flip = index_flip_;
    auto* const keys = reinterpret_cast<uint64_t*>(memory);
    uint64_t least = std::numeric_limits<uint64_t>::max();
    uint64_t most = 0;
    for (int64_t i = 0; i < count; ++i) {
      const uint64_t key = code.RankOf(LoadAt<Bits>(line, i));
      keys[i] = key;
      least = std::min(least, key);
      most = std::max(most, key);
    }
    if (found > 0) {
      const int shift = std::countl_zero((most - least) | 1);
      for (int64_t i = 0; i < count; ++i)
        keys[i] = (((keys[i] - least) << shift) & ~mask) | (i ^ flip);
      const Keys<uint64_t> sorted = Selected<uint64_t>({keys, count}, start_, end_, mask);
      SettleTies(line, keys, sorted.count, least, shift);
      const uint64_t* const places = keys + (start_ - sorted.first);
      for (int64_t i = 0; i < found; ++i) StoreAt(result, i, (places[i] & mask) ^ flip);
    }
    for (int64_t i = found; i < length_; ++i) StoreAt(result, i, int64_t{-1});
  }

 private:
  uint64_t index_mask() const { return (uint64_t{1} << index_bits_) - 1; }

  // Sorts each run of keys that are equal so far by the bits that did not fit.
  void SettleTies(const std::byte* line, uint64_t* keys, int64_t count, uint64_t least,
                  int shift) const {
    if (shift >= index_bits_) return;
    shift += 64 - index_bits_;
    const uint64_t mask = index_mask();
    for (int64_t begin = 0, end = 1; begin < count; begin = end++) {
      while (end < count && (keys[end] ^ keys[begin]) <= mask) ++end;
      if (end - begin == 1) continue;
      for (int64_t i = begin; i < end; ++i) {
        const uint64_t rank = code_.RankOf(LoadAt<Bits>(line, (keys[i] & mask) ^ index_flip_));
        keys[i] = (((rank - least) << shift) & ~mask) | (keys[i] & mask);
      }
      SortKeys(keys + begin, end - begin);
      SettleTies(line, keys + begin, end - begin, least, shift);
    }
  }

  KeyCode<Bits> code_;
  int64_t count_;
  int64_t length_;
  // The places to give that lie within the line.
  int64_t start_;
  int64_t end_;
  int index_bits_;
  uint64_t index_flip_;
};

template <typename Bits>
void SortLinesOf(std::byte* const* buffers, const int64_t* sizes, int64_t begin, int64_t end,
                 std::byte* scratch) {
  const LineSorter<Bits> sorter(sizes);
  const int64_t stride = sizes[kSortKeyStride];
  for (int64_t line = begin; line < end; ++line) {
    const std::byte* const elements =
        buffers[kSortOperand] + (line * sizes[kSortCount] * sizeof(Bits));
    std::byte* const keys = stride > 0 ? buffers[kSortKeys] + (line * stride) : scratch;
    const int64_t place = line * sizes[kSortLength];
    if ((sizes[kSortFlags] & kGivesIndices) != 0) {
      sorter.SortIndices(elements, keys, buffers[kSortResult] + (place * sizeof(int64_t)));
    } else {
      sorter.SortElements(elements, keys, buffers[kSortResult] + (place * sizeof(Bits)));
    }
  }
}

int32_t SortLines(std::byte* const* buffers, const int64_t* sizes, int64_t begin, int64_t end,
                  std::byte* scratch) {
  const int bytes = ByteSize(static_cast<DType>(sizes[kSortDType]));
  if (bytes == 1) SortLinesOf<uint8_t>(buffers, sizes, begin, end, scratch);
  if (bytes == 2) SortLinesOf<uint16_t>(buffers, sizes, begin, end, scratch);
  if (bytes == 4) SortLinesOf<uint32_t>(buffers, sizes, begin, end, scratch);
  if (bytes == 8) SortLinesOf<uint64_t>(buffers, sizes, begin, end, scratch);
  return 0;
}

}  // namespace
}  // namespace smelt::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
// The seed of its pivots. No result depends on it.
void hwy::Sorter::Fill24Bytes(const void* seed_heap, size_t seed_num, void* bytes) {
  const std::array<uint64_t, 3> seed = {reinterpret_cast<uintptr_t>(seed_heap), seed_num,
                                        reinterpret_cast<uintptr_t>(bytes)};
  std::memcpy(bytes, seed.data(), sizeof(seed));
}

namespace smelt {

absl::Span<const KernelFunction> SortRoutines() {
  static constexpr std::array<KernelFunction, 3> kRoutines = {N_AVX3::SortLines, N_AVX2::SortLines,
                                                              N_SCALAR::SortLines};
  static const size_t first = [] {
    const auto has = [](std::initializer_list<absl::string_view> features) {
      return std::ranges::all_of(features, HostHasFeature);
    };
    if (!has({"avx2", "bmi", "bmi2", "fma", "f16c"})) return 2;
    return has({"avx512f", "avx512vl", "avx512dq", "avx512bw"}) ? 0 : 1;
  }();
  return absl::MakeConstSpan(kRoutines).subspan(first);
}

}  // namespace smelt
#endif
