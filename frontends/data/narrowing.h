#ifndef SMELT_FRONTENDS_DATA_NARROWING_H_
#define SMELT_FRONTENDS_DATA_NARROWING_H_

#include "absl/status/statusor.h"
#include "ir/types/tensor.h"

namespace smelt {

// An f64 tensor rounded to f32, in the same order of axes. Fails if a finite element would become
// infinite.
absl::StatusOr<Tensor> NarrowedToF32(const Tensor& wide);

}  // namespace smelt

#endif  // SMELT_FRONTENDS_DATA_NARROWING_H_
