#ifndef SMELT_TESTS_SUPPORT_RANDOM_H_
#define SMELT_TESTS_SUPPORT_RANDOM_H_

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>
#include <vector>

#include "ir/types/tensor.h"

namespace smelt {

// The standard's distributions differ between libraries; these give one sequence for one seed.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t Bits() { return engine_(); }
  // Both ends are included.
  int64_t Between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(Bits() % static_cast<uint64_t>(high - low + 1));
  }
  double Real(double low, double high) {
    return low + ((high - low) * static_cast<double>(Bits() >> 11U) * 0x1p-53);
  }
  bool Chance(double probability) { return Real(0, 1) < probability; }

  template <typename Range>
  auto Pick(const Range& choices) {
    return std::data(choices)[Between(0, std::ssize(choices) - 1)];
  }
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return Pick(choices);
  }

  std::vector<int64_t> Permutation(int size);

 private:
  std::mt19937_64 engine_;
};

// Zeros. For kStrided the axes lie in any order, with gaps, and some run backwards.
Tensor RandomlyLaidOut(Random& random, DType dtype, const Extents& shape, Layout layout);

// Values from -2 to 2 without ties.
void FillSmoothly(Random& random, const TensorView& tensor);
// One of several kinds of values: ties, a large mean, whole ranges, NaN and infinity.
void FillVariously(Random& random, const TensorView& tensor);

// 0 up to `count`, unless the environment gives a range, as in SMELT_SEEDS=100-5000 or =137.
std::vector<uint64_t> Seeds(int count);

}  // namespace smelt

#endif  // SMELT_TESTS_SUPPORT_RANDOM_H_
