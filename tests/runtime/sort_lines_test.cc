#include "runtime/sort/sort_lines.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>
#include <vector>

#include "gtest/gtest.h"

namespace smelt {

namespace {

template <typename Result, typename Element>
std::vector<Result> SortedBy(KernelFunction routine, std::vector<Element> line, int64_t start,
                             int64_t length, int flags, DType dtype = DType::kF64) {
  std::vector<Result> result(length);
  std::vector<uint64_t> keys(line.size());
  const std::array<std::byte*, kSortBufferCount> buffers = {
      reinterpret_cast<std::byte*>(line.data()), reinterpret_cast<std::byte*>(result.data())};
  const std::array<int64_t, kSortSizeCount> sizes = {
      std::ssize(line), start, length, 0, static_cast<int64_t>(dtype), flags};
  EXPECT_EQ(routine(buffers.data(), sizes.data(), 0, 1, reinterpret_cast<std::byte*>(keys.data())),
            0);
  return result;
}

// Some differ only in their last bits, which do not fit beside an index.
std::vector<double> NearTies(int64_t count, std::mt19937_64& random) {
  std::vector<double> line(count);
  for (double& x : line)
    x = static_cast<double>(static_cast<int64_t>(random() % 200) - 100) *
        (1 + (0x1p-52 * static_cast<double>(random() % 5)));
  return line;
}

TEST(SortRoutines, EachGivesThePlacesOfAStableSort) {
  std::mt19937_64 random(1);
  for (const int64_t count : {1, 2, 4, 5, 8, 9, 16, 17, 32, 33, 300, 5000, 100000}) {
    const std::vector<double> line = NearTies(count, random);
    for (const int descending : {0, int{kDescending}}) {
      std::vector<int64_t> order(count);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, {},
                               [&](int64_t i) { return descending != 0 ? -line[i] : line[i]; });
      for (const auto& [start, length] : {std::pair<int64_t, int64_t>(0, count),
                                          {count / 2, 1},
                                          {0, count / 50},
                                          {count - (count / 9), count / 9}}) {
        const std::vector<int64_t> indices(order.begin() + start, order.begin() + start + length);
        std::vector<double> elements;
        for (const int64_t index : indices) elements.push_back(line[index]);
        for (const KernelFunction routine : SortRoutines()) {
          EXPECT_EQ(SortedBy<int64_t>(routine, line, start, length, descending | kGivesIndices),
                    indices);
          EXPECT_EQ(SortedBy<double>(routine, line, start, length, descending), elements);
        }
      }
    }
  }
}

template <typename Element>
void ExpectCountedAsSorted(DType dtype, int64_t count, int flags) {
  std::mt19937_64 random(2);
  std::vector<Element> line(count);
  for (Element& x : line) x = static_cast<Element>(random() | 1U);
  std::vector<int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  if ((flags & kLastFirst) != 0) std::ranges::reverse(order);
  std::ranges::stable_sort(
      order, {}, [&](int64_t i) { return (flags & kDescending) != 0 ? -line[i] : +line[i]; });
  const int64_t start = count / 7;
  const std::vector<int64_t> indices(order.begin() + start, order.end() - 3);
  std::vector<Element> elements;
  for (const int64_t index : indices) elements.push_back(line[index]);
  const KernelFunction routine = SortRoutines().front();
  const int64_t length = std::ssize(indices);
  EXPECT_TRUE(SortedBy<int64_t>(routine, line, start, length, flags | kGivesIndices, dtype) ==
              indices);
  EXPECT_TRUE(SortedBy<Element>(routine, line, start, length, flags, dtype) == elements);
}

TEST(SortRoutines, LongLinesOfNarrowIntegersAreInStableOrder) {
  for (const int flags : {0, kDescending | kLastFirst}) {
    ExpectCountedAsSorted<uint8_t>(DType::kU8, 4096, flags);
    ExpectCountedAsSorted<int8_t>(DType::kI8, 5001, flags);
    ExpectCountedAsSorted<int16_t>(DType::kI16, 1 << 20, flags);
  }
}

// A routine that is given one line at a time cannot sort several together.
TEST(SortRoutines, ShortLinesGetTheSameResultsTogetherAsAlone) {
  constexpr int64_t kLines = 35;
  std::mt19937_64 random(1);
  for (int64_t count = 1; count <= 65; ++count) {
    for (const DType dtype : {DType::kI8, DType::kF16, DType::kF32, DType::kU32, DType::kF64}) {
      // So few values of a byte give ties, both zeros and NaNs.
      std::vector<uint8_t> lines(kLines * count * ByteSize(dtype));
      for (uint8_t& byte : lines)
        byte = std::array<uint8_t, 6>{0, 0, 0, 0x80, 0x7f, 0xff}[random() % 6];
      const auto flags = static_cast<int64_t>(random() % 16);
      const auto start = static_cast<int64_t>(random() % 2 * random() % count);
      const std::array<int64_t, kSortSizeCount> sizes = {
          count, start, count - start, 0, static_cast<int64_t>(dtype), flags};
      const auto sorted = [&](KernelFunction routine, int64_t at_once) {
        std::vector<int64_t> results(kLines * count);
        std::vector<uint64_t> keys(count);
        const std::array<std::byte*, kSortBufferCount> buffers = {
            reinterpret_cast<std::byte*>(lines.data()),
            reinterpret_cast<std::byte*>(results.data())};
        for (int64_t line = 0; line < kLines; line += at_once)
          routine(buffers.data(), sizes.data(), line, line + at_once,
                  reinterpret_cast<std::byte*>(keys.data()));
        return results;
      };
      for (const KernelFunction routine : SortRoutines())
        ASSERT_EQ(sorted(routine, kLines), sorted(routine, 1))
            << count << " of " << Name(dtype) << ", flags " << flags;
    }
  }
}

}  // namespace

}  // namespace smelt
