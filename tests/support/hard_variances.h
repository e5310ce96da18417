#ifndef SMELT_TESTS_SUPPORT_HARD_VARIANCES_H_
#define SMELT_TESTS_SUPPORT_HARD_VARIANCES_H_

#include <string>
#include <vector>

#include "ir/types/tensor.h"

namespace smelt {

// A series whose variance two passes get right, and a careless single pass does not.
struct HardVariance {
  std::string name;
  // Of rank 1.
  Tensor values;
};

// `dtype` is f32 or f64.
std::vector<HardVariance> HardVariances(DType dtype, int64_t length);

}  // namespace smelt

#endif  // SMELT_TESTS_SUPPORT_HARD_VARIANCES_H_
