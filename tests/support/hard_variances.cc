#include "tests/support/hard_variances.h"

#include <cmath>
#include <limits>

#include "absl/functional/function_ref.h"
#include "tests/support/random.h"

namespace smelt {

std::vector<HardVariance> HardVariances(DType dtype, int64_t length) {
  const bool is_f32 = dtype == DType::kF32;
  const double root_of_largest =
      std::sqrt(is_f32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max());
  Random random(length);
  std::vector<HardVariance> all;
  const auto add = [&](const char* name, absl::FunctionRef<double(int64_t)> element) {
    all.push_back({name, Tensor::Allocate(dtype, {length}).value()});
    for (int64_t i = 0; i < length; ++i) all.back().values.Set(i, element(i));
  };
  add("one value, then zeros", [](int64_t i) { return i == 0 ? 1.2345678 : 0; });
  add("an outlier, then noise",
      [&](int64_t i) { return i == 0 ? 987.654321 : random.Real(-1, 1); });
  add("an outlier in each block", [](int64_t i) { return i % 64 == 0 ? 33.3 : 0.1; });
  add("outliers in all lanes", [](int64_t i) { return i < 32 ? -7.7 : 0.3; });
  add("a step", [&](int64_t i) { return i < length / 2 ? 0.1 : 0.7; });
  add("an early step", [&](int64_t i) { return i < length / 4 ? 0.1 : 0.7; });
  add("a ramp", [](int64_t i) { return 0.1 * static_cast<double>(i); });
  add("a large mean", [&](int64_t) { return (is_f32 ? 1e3 : 1e8) + random.Real(-1, 1); });
  add("a square near the largest number",
      [&](int64_t i) { return i == 0 ? 0.99 * root_of_largest : 0; });
  add("two squares near the largest number", [&](int64_t i) {
    return i < 2 ? (0.7 - (1.4 * static_cast<double>(i))) * root_of_largest : 0;
  });
  return all;
}

}  // namespace smelt
