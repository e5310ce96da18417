#ifndef SMELT_RUNTIME_CUDA_GPU_CONTEXT_H_
#define SMELT_RUNTIME_CUDA_GPU_CONTEXT_H_

#include <memory>

#include "runtime/context.h"

namespace smelt::cuda {

// It launches the calls one after another, in one stream.
absl::StatusOr<std::unique_ptr<Context>> MakeGpuContext(std::shared_ptr<const Program> program,
                                                        const ContextOptions& options);

}  // namespace smelt::cuda

#endif  // SMELT_RUNTIME_CUDA_GPU_CONTEXT_H_
