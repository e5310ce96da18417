// The innermost loops of CopyElements. They use only the vectors that every CPU has.

#ifndef SMELT_IR_TYPES_COPY_LOOPS_H_
#define SMELT_IR_TYPES_COPY_LOOPS_H_

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"

namespace smelt {

struct CopyAxis {
  int64_t extent;
  int64_t from_stride;
  int64_t to_stride;
};

// Asks for the cache lines of so many bytes.
void PrefetchRun(const std::byte* first, int64_t bytes);

// Copies elements of any size, with `inner` as the inner loop.
void CopyRectangle(CopyAxis inner, CopyAxis outer, int64_t bytes, const std::byte* from,
                   std::byte* to);

// The least rows and columns that TransposeRectangle takes, or more than any if it cannot move
// such elements.
int64_t LeastTransposedSide(int64_t bytes);

// Element j of the run at `from + sources[i]` becomes element i of the run at `to + targets[j]`.
void TransposeRectangle(absl::Span<const int64_t> sources, absl::Span<const int64_t> targets,
                        int64_t bytes, const std::byte* from, std::byte* to);

}  // namespace smelt

#endif  // SMELT_IR_TYPES_COPY_LOOPS_H_
