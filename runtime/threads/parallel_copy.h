#ifndef SMELT_RUNTIME_THREADS_PARALLEL_COPY_H_
#define SMELT_RUNTIME_THREADS_PARALLEL_COPY_H_

#include "ir/types/tensor.h"
#include "runtime/threads/thread_pool.h"

namespace smelt {

// CopyElements, on up to so many threads if the tensor is large. Allocates nothing.
void CopyInParallel(const TensorView& from, const TensorView& to, ThreadPool& pool, int threads);

}  // namespace smelt

#endif  // SMELT_RUNTIME_THREADS_PARALLEL_COPY_H_
