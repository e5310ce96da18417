#include "runtime/threads/parallel_copy.h"

#include <gtest/gtest.h>

#include <numeric>

namespace smelt {
namespace {

TEST(ParallelCopyTest, CopiesEveryElementBetweenLayouts) {
  for (const Extents& shape :
       {Extents{301, 1003}, {100'003, 3}, {3, 100'003}, {5, 7, 9001}, {67, 68, 69}}) {
    const Tensor rows = Tensor::Allocate(DType::kI32, shape).value();
    auto* const numbers = reinterpret_cast<int32_t*>(rows.data);
    std::iota(numbers, numbers + rows.size(), 1);
    const Tensor columns = Tensor::Allocate(DType::kI32, shape, Layout::kColumnMajor).value();
    const Tensor back = Tensor::Allocate(DType::kI32, shape).value();
    CopyInParallel(rows, columns, SharedThreadPool(), 3);
    CopyInParallel(columns, back, SharedThreadPool(), 2);
    int64_t wrong = 0;
    for (int64_t i = 0; i < rows.size(); ++i)
      wrong += columns.Get(i) != Scalar(i + 1) || back.Get(i) != Scalar(i + 1) ? 1 : 0;
    EXPECT_EQ(wrong, 0) << shape.back();
  }
}

}  // namespace
}  // namespace smelt
