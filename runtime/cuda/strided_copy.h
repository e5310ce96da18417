#ifndef SMELT_RUNTIME_CUDA_STRIDED_COPY_H_
#define SMELT_RUNTIME_CUDA_STRIDED_COPY_H_

#include "ir/types/tensor.h"
#include "runtime/cuda/residence.h"

namespace smelt::cuda {

// CopyElements for two views of a GPU's memory, in the order of a stream. Call it within Gpu::Use.
absl::Status CopyOnGpu(Residence& residence, const TensorView& from, const TensorView& to,
                       Handle stream);

}  // namespace smelt::cuda

#endif  // SMELT_RUNTIME_CUDA_STRIDED_COPY_H_
