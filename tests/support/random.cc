#include "tests/support/random.h"

#include <algorithm>
#include <complex>
#include <cstdlib>
#include <limits>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_split.h"
#include "ir/interpreter/cursor.h"
#include "ir/shapes/axes.h"

namespace smelt {
namespace {

void Fill(const TensorView& tensor, absl::FunctionRef<Scalar()> next) {
  ElementCursor cursor(tensor);
  for (int64_t left = tensor.size(); left > 0; --left) {
    const Scalar value = next();
    cursor.Write(IsComplex(tensor.dtype) ? std::complex(ToDouble(value), ToDouble(next())) : value);
  }
}

}  // namespace

std::vector<int64_t> Random::Permutation(int size) {
  Axes order = AxisRange(0, size);
  for (int i = 1; i < size; ++i) std::swap(order[i], order[Between(0, i)]);
  return order;
}

Tensor RandomlyLaidOut(Random& random, DType dtype, const Extents& shape, Layout layout) {
  if (layout != Layout::kStrided) return Tensor::Allocate(dtype, shape, layout).value();
  const int rank = static_cast<int>(shape.size());
  const Axes order = random.Chance(0.5) ? AxisRange(0, rank) : random.Permutation(rank);
  Extents steps;
  Extents whole(rank);
  for (int axis = 0; axis < rank; ++axis) {
    steps.push_back(random.OneOf({1, 1, 1, 1, -1, 2, -2}));
    whole[order[axis]] = (shape[axis] * std::abs(steps[axis])) + random.Between(0, 1);
  }
  Tensor view = TransposedView(Tensor::Allocate(dtype, whole).value(), order);
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t start = steps[axis] > 0 ? 0 : view.shape[axis] - 1;
    view = SlicedView(view, axis, start, shape[axis], steps[axis]);
  }
  return view;
}

void FillSmoothly(Random& random, const TensorView& tensor) {
  if (tensor.dtype == DType::kBool) return Fill(tensor, [&] { return random.Between(0, 3); });
  Fill(tensor, [&] { return random.Real(-2, 2); });
}

void FillVariously(Random& random, const TensorView& tensor) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (tensor.dtype == DType::kBool) {
    const double share = random.OneOf({0.02, 0.5, 0.5, 0.9});
    return Fill(tensor, [&] { return random.Chance(share) ? 1.0 : 0.0; });
  }
  if (IsInteger(tensor.dtype)) {
    if (random.Chance(0.3)) return Fill(tensor, [&] { return random.Bits(); });
    return Fill(tensor, [&] { return random.Between(IsSigned(tensor.dtype) ? -9 : 0, 9); });
  }
  const bool has_ties = random.Chance(0.4);
  const double centre = random.OneOf({0, 0, 0, 0, 0, 3, -3, 100});
  const double specials = random.Chance(0.1) ? 2.0 / static_cast<double>(tensor.size() + 4) : 0;
  Fill(tensor, [&] {
    if (random.Chance(specials)) {
      return random.OneOf({kInfinity, -kInfinity, std::numeric_limits<double>::quiet_NaN()});
    }
    return centre +
           (has_ties ? static_cast<double>(random.Between(-8, 8)) / 4 : random.Real(-2, 2));
  });
}

std::vector<uint64_t> Seeds(int count) {
  uint64_t first = 0;
  uint64_t last = count - 1;
  if (const char* range = std::getenv("SMELT_SEEDS")) {
    const std::vector<std::string> ends = absl::StrSplit(range, '-');
    first = std::stoull(ends.front());
    last = std::stoull(ends.back());
  }
  std::vector<uint64_t> seeds;
  for (uint64_t seed = first; seed <= last; ++seed) seeds.push_back(seed);
  return seeds;
}

}  // namespace smelt
