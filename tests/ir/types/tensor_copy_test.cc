#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <random>
#include <vector>

#include "absl/strings/str_join.h"
#include "ir/types/tensor.h"

namespace smelt {
namespace {

// Random bytes, and a view that reaches the first and the last of them.
struct ViewedBytes {
  std::vector<std::byte> bytes;
  TensorView view;
};

// Its axes lie in any order. Some are reversed, have steps, or leave a gap behind them.
ViewedBytes RandomlyLaidOut(DType dtype, const Extents& shape, bool may_repeat,
                            std::mt19937& random) {
  std::vector<int> order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (random() % 2 == 0) std::ranges::shuffle(order, random);
  ViewedBytes made{.view = {dtype, shape, shape}};
  int64_t stride = ByteSize(dtype);
  for (const int axis : order) {
    if (random() % 8 == 0) stride *= 2;
    made.view.strides[axis] = random() % 6 == 0 ? -stride : stride;
    if (may_repeat && random() % 10 == 0) made.view.strides[axis] = 0;
    stride = (stride * shape[axis]) + (random() % 8 == 0 ? 3 : 0);
  }
  const ByteRange reach = *Reach(made.view);
  made.bytes.resize(reach.end - reach.begin);
  for (std::byte& byte : made.bytes) byte = static_cast<std::byte>(random());
  made.view.data = made.bytes.data() - reach.begin;
  return made;
}

int64_t OffsetOfElement(const TensorView& view, int64_t index) {
  int64_t offset = 0;
  for (int axis = view.rank() - 1; axis >= 0; --axis) {
    offset += index % view.shape[axis] * view.strides[axis];
    index /= view.shape[axis];
  }
  return offset;
}

void ExpectCopied(DType dtype, const Extents& shape, std::mt19937& random) {
  const ViewedBytes from = RandomlyLaidOut(dtype, shape, /*may_repeat=*/true, random);
  const ViewedBytes to = RandomlyLaidOut(dtype, shape, /*may_repeat=*/false, random);
  std::vector<std::byte> expected = to.bytes;
  std::byte* const origin = expected.data() + (to.view.data - to.bytes.data());
  for (int64_t i = 0; i < from.view.size(); ++i) {
    std::memcpy(origin + OffsetOfElement(to.view, i),
                from.view.data + OffsetOfElement(from.view, i), ByteSize(dtype));
  }
  const auto parts = static_cast<int64_t>(1 + (random() % 5));
  for (int64_t part = 0; part < parts; ++part) CopyElements(from.view, to.view, part, parts);
  EXPECT_TRUE(to.bytes == expected)
      << ByteSize(dtype) << " bytes, shape " << absl::StrJoin(shape, ",") << ", from "
      << absl::StrJoin(from.view.strides, ",") << " to " << absl::StrJoin(to.view.strides, ",");
}

constexpr std::array kDTypeOfEachSize = {DType::kU8, DType::kI16, DType::kF32, DType::kF64,
                                         DType::kC128};

TEST(TensorCopyTest, WritesEveryElementAndNoGapBetweenRandomLayouts) {
  constexpr std::array kExtents = {1, 2, 3, 4, 5, 7, 8, 12, 16, 17, 33, 64, 130, 257, 1031};
  std::mt19937 random(0);
  for (int trial = 0; trial < 1500; ++trial) {
    Extents shape(random() % 7);
    int64_t elements = 1;
    for (int64_t& extent : shape) {
      extent = kExtents[random() % kExtents.size()];
      if (elements * extent > 40'000) extent = 1;
      elements *= extent;
    }
    ExpectCopied(kDTypeOfEachSize[trial % kDTypeOfEachSize.size()], shape, random);
  }
}

TEST(TensorCopyTest, CopiesTensorsThatAreLargeEnoughToPrefetch) {
  std::mt19937 random(0);
  for (int trial = 0; trial < 5; ++trial) ExpectCopied(DType::kF64, {7, 203, 195}, random);
}

}  // namespace
}  // namespace smelt
