#include "runtime/sort/sort_lines.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "runtime/code/cpu_features.h"
#include "runtime/sort/counted_lines.h"
#include "runtime/sort/short_lines.h"
#include "runtime/sort/sort_keys.h"

// Highway compiles the rest of this file once for each set of instructions. Only its headers are
// used, under a name that cannot clash with a host's own copy: its library would ask the system
// for a random seed at each line.
#define hwy smelt_highway  // NOLINT(readability-identifier-naming)
#ifdef __x86_64__
#define HWY_COMPILE_ALL_ATTAINABLE
#else
#define HWY_COMPILE_ONLY_STATIC
#endif
#define HWY_DISABLE_PCLMUL_AES
#define HWY_BROKEN_EMU128 1
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/sort/sort_lines.cc"
// clang-format off
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
#include "hwy/contrib/sort/traits-inl.h"
// clang-format on

// AMD's Zen 4 takes ten times as long to compress into memory as into a register, so vqsort gets
// these in the place of Highway's own.
HWY_BEFORE_NAMESPACE();
namespace hwy::HWY_NAMESPACE {

template <typename Vector, typename Mask, typename Tag, typename Key>
HWY_INLINE size_t CompressAndStore(Vector keys, Mask chosen, Tag tag, Key* to) {
  StoreU(Compress(keys, chosen), tag, to);
  return CountTrue(tag, chosen);
}

template <typename Vector, typename Mask, typename Tag, typename Key>
HWY_INLINE size_t CompressAndBlend(Vector keys, Mask chosen, Tag tag, Key* to) {
  const size_t count = CountTrue(tag, chosen);
  BlendedStore(Compress(keys, chosen), FirstN(tag, count), tag, to);
  return count;
}

}  // namespace hwy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

// NOLINTBEGIN(readability-identifier-naming)
#define CompressStore CompressAndStore
#define CompressBlendedStore CompressAndBlend
// NOLINTEND(readability-identifier-naming)
#include "hwy/contrib/sort/vqsort-inl.h"
#undef CompressStore
#undef CompressBlendedStore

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
    // Data often comes in order. If not, this soon ends.
    if (std::is_sorted(keys, keys + count)) return;
    using Ascending = hn::detail::TraitsLane<hn::detail::OrderAscending<Key>>;
    return hn::Sort(hn::SortTag<Key>(), hn::detail::SharedTraits<Ascending>(), keys, count,
                    static_cast<Key*>(nullptr));
  }
  for (int64_t i = 1; i < count; ++i) {
    for (int64_t j = i; j > 0 && keys[j] < keys[j - 1]; --j) std::swap(keys[j], keys[j - 1]);
  }
}

// Adds those of the `fresh` keys that lie from `low` to `high`.
template <typename Key>
void KeepBetween(const Key* fresh, int64_t count, Key low, Key high, Keys<Key>& kept) {
  const hn::ScalableTag<Key> tag;
  const auto lanes = static_cast<int64_t>(hn::Lanes(tag));
  Keys<Key> own = kept;
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    const auto some = hn::LoadU(tag, fresh + i);
    const auto is_below = hn::Lt(some, hn::Set(tag, low));
    own.first += hn::CountTrue(tag, is_below);
    own.count +=
        hn::CompressAndStore(some, hn::Not(hn::Or(is_below, hn::Gt(some, hn::Set(tag, high)))), tag,
                             own.keys + own.count);
  }
  for (; i < count; ++i) {
    own.first += fresh[i] < low ? 1 : 0;
    if (fresh[i] >= low && fresh[i] <= high) own.keys[own.count++] = fresh[i];
  }
  kept = own;
}

// The places that are wanted. Keys that differ only within `ties` must stay together.
template <typename Key>
struct Wanted {
  int64_t begin;
  int64_t end;
  Key ties = 0;

  bool AreFewAmong(const Keys<Key>& all) const {
    return all.count >= std::max<int64_t>(512, 3 * (end - begin));
  }
  bool LieIn(const Keys<Key>& all) const {
    return all.first <= begin && end <= all.first + all.count;
  }
};

// After Floyd and Rivest: a sorted sample tells between which keys the places most likely lie.
// `key_at` gives the keys of `all`, whose memory gets those that are kept.
template <typename Key, typename KeyAt>
Keys<Key> Narrowed(const Keys<Key>& all, const Wanted<Key>& wanted, KeyAt key_at) {
  constexpr int64_t kBatch = 1024;
  constexpr uint64_t kScrambler = 0x9e3779b97f4a7c15;
  const auto size = static_cast<double>(all.count);
  const int64_t count = std::min(static_cast<int64_t>(std::cbrt(size * size)), kBatch);
  const uint64_t spacing = all.count / count;
  std::array<Key, kBatch> batch;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (int64_t i = 0; i < count; ++i)
    batch[i] = key_at((i * all.count / count) + (((i * kScrambler) >> 32) * spacing >> 32));
  SortKeys(batch.data(), count);

  // Three and a half standard deviations.
  const auto margin = static_cast<int64_t>(1.75 * std::sqrt(static_cast<double>(count))) + 1;
  const int64_t below = ((wanted.begin - all.first) * count / all.count) - margin;
  const int64_t above = ((wanted.end - all.first) * count / all.count) + margin;
  const Key low = below < 0 ? 0 : batch[below] & ~wanted.ties;
  const Key high = above >= count ? std::numeric_limits<Key>::max() : batch[above] | wanted.ties;

  Keys<Key> kept{all.keys, 0, all.first};
  for (int64_t first = 0; first < all.count; first += kBatch) {
    const int64_t length = std::min(kBatch, all.count - first);
    for (int64_t i = 0; i < length; ++i) batch[i] = key_at(first + i);
    KeepBetween(batch.data(), length, low, high, kept);
  }
  return kept;
}

// Sorts no more of a line's keys than it takes to find the places.
template <typename Key, typename KeyAt>
Keys<Key> Selected(const Keys<Key> line, const Wanted<Key>& wanted, KeyAt key_at) {
  Keys<Key> keys = line;
  const bool is_narrowed = wanted.AreFewAmong(line);
  if (is_narrowed) keys = Narrowed(line, wanted, key_at);
  for (int64_t before = line.count;
       wanted.LieIn(keys) && wanted.AreFewAmong(keys) && 4 * keys.count <= 3 * before;) {
    before = keys.count;
    keys = Narrowed(keys, wanted, [memory = line.keys](int64_t i) { return memory[i]; });
  }
  if (!is_narrowed || !wanted.LieIn(keys)) {
    keys = line;
    for (int64_t i = 0; i < line.count; ++i) line.keys[i] = key_at(i);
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
    // A copy tells the compiler that no store changes it.
    const KeyCode<Bits> code = code_;
    const int64_t found = end_ - start_;
    Key* const keys = reinterpret_cast<Key*>(memory);
    if (found > 0) {
      const auto key_at = [code, line](int64_t i) -> Key {
        return code.KeyOf(LoadAt<Bits>(line, i));
      };
      const Key* const places =
          keys + (start_ - Selected<Key>({keys, count_}, {start_, end_}, key_at).first);
      for (int64_t i = 0; i < found; ++i)
        StoreAt(result, i, code.ElementOf(static_cast<Bits>(places[i])));
    }
    for (int64_t i = found; i < length_; ++i)
      StoreAt(result, i, code.ElementOf(std::numeric_limits<Bits>::max()));
  }

  // A key has the index in its low bits, and above them as many of the element's as fit.
  void SortIndices(const std::byte* line, std::byte* memory, std::byte* result) const {
    const int64_t found = end_ - start_;
    const uint64_t mask = index_mask();
    const uint64_t flip = index_flip_;
    auto* const keys = reinterpret_cast<uint64_t*>(memory);
    if (found > 0) {
      const auto [least, shift] = RangeOfRanks(line);
      const auto key_at = [code = code_, line, least = least, shift = shift, mask,
                           flip](int64_t i) -> uint64_t {
        return (((code.RankOf(LoadAt<Bits>(line, i)) - least) << shift) & ~mask) | (i ^ flip);
      };
      const Keys<uint64_t> sorted =
          Selected<uint64_t>({keys, count_}, {start_, end_, mask}, key_at);
      SettleTies(line, keys, sorted.count, least, shift);
      const uint64_t* const places = keys + (start_ - sorted.first);
      for (int64_t i = 0; i < found; ++i) StoreAt(result, i, (places[i] & mask) ^ flip);
    }
    for (int64_t i = found; i < length_; ++i) StoreAt(result, i, int64_t{-1});
  }

 private:
  uint64_t index_mask() const { return (uint64_t{1} << index_bits_) - 1; }

  // What may be taken off every rank, and how many leading bits are then zero.
  std::pair<uint64_t, int> RangeOfRanks(const std::byte* line) const {
    if constexpr (sizeof(Bits) < 8) return {0, 64 - (8 * sizeof(Bits))};
    Bits least = std::numeric_limits<Bits>::max();
    Bits most = 0;
    for (int64_t i = 0; i < count_; ++i) {
      const Bits rank = code_.RankOf(LoadAt<Bits>(line, i));
      least = std::min(least, rank);
      most = std::max(most, rank);
    }
    return {least, std::countl_zero(static_cast<uint64_t>(most - least) | 1)};
  }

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
    const bool gives_indices = (sizes[kSortFlags] & kGivesIndices) != 0;
    std::byte* const result =
        buffers[kSortResult] + (place * (gives_indices ? sizeof(int64_t) : sizeof(Bits)));
    if (sizeof(Bits) <= 2 && SortByCounting(sizes, elements, keys, result)) continue;
    if (gives_indices) {
      sorter.SortIndices(elements, keys, result);
    } else {
      sorter.SortElements(elements, keys, result);
    }
  }
}

template <typename Key>
void SortShort(ShortLines<Key>& lines, KeyCode<Key> code, absl::Span<const Exchange> network) {
  const auto change_keys = [&](const auto& change) {
    for (auto& row : absl::MakeSpan(lines.keys.data(), lines.count)) {
#pragma GCC unroll 1
      for (int line = 0; line < kLinesAtOnce; ++line) row[line] = change(row[line]);
    }
  };
  const hn::CappedTag<Key, kLinesAtOnce> tag;
  const bool has_indices = lines.has_indices;
  change_keys(
      [&](Key element) { return has_indices ? code.RankOf(element) : code.KeyOf(element); });
  for (const auto [low, high] : network) {
#pragma GCC unroll 2
    for (size_t line = 0; line < kLinesAtOnce; line += hn::Lanes(tag)) {
      const auto a = hn::Load(tag, &lines.keys[low][line]);
      const auto b = hn::Load(tag, &lines.keys[high][line]);
      hn::Store(hn::Min(a, b), tag, &lines.keys[low][line]);
      hn::Store(hn::Max(a, b), tag, &lines.keys[high][line]);
      if (!has_indices) continue;
      const auto i = hn::Load(tag, &lines.indices[low][line]);
      const auto j = hn::Load(tag, &lines.indices[high][line]);
      const auto swaps = hn::Or(hn::Lt(b, a), hn::And(hn::Eq(a, b), hn::Lt(j, i)));
      hn::Store(hn::IfThenElse(swaps, j, i), tag, &lines.indices[low][line]);
      hn::Store(hn::IfThenElse(swaps, i, j), tag, &lines.indices[high][line]);
    }
  }
  if (!has_indices) change_keys([&](Key key) { return code.ElementOf(key); });
}

int32_t SortLines(std::byte* const* buffers, const int64_t* sizes, int64_t begin, int64_t end,
                  std::byte* scratch) {
  begin = SortShortLines({SortShort<uint32_t>, SortShort<uint64_t>}, buffers, sizes, begin, end);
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
// Its assertions call this, in a debug build and under the sanitizers.
// NOLINTNEXTLINE(cert-dcl50-cpp,modernize-avoid-variadic-functions)
void hwy::Abort(const char* file, int line, const char* /*format*/, ...) {
  std::fprintf(stderr, "smelt: an assertion failed at %s:%d\n", file, line);
  std::abort();
}

// The seed of its pivots. No result depends on it.
void hwy::Sorter::Fill24Bytes(const void* seed_heap, size_t seed_num, void* bytes) {
  const std::array<uint64_t, 3> seed = {reinterpret_cast<uintptr_t>(seed_heap), seed_num,
                                        reinterpret_cast<uintptr_t>(bytes)};
  std::memcpy(bytes, seed.data(), sizeof(seed));
}

namespace smelt {

absl::Span<const KernelFunction> SortRoutines() {
#ifdef __x86_64__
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
#else
  static constexpr KernelFunction kRoutine = HWY_STATIC_DISPATCH(SortLines);
  return {&kRoutine, 1};
#endif
}

}  // namespace smelt
#endif
