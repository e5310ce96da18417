#ifndef SMELT_TOOLS_BENCH_FLOOR_H_
#define SMELT_TOOLS_BENCH_FLOOR_H_

#include <cstddef>

#include "absl/types/span.h"

namespace smelt::bench {

// Reads every byte of `input` and writes every byte of `output`, and does nothing else: the least
// that any program can do for such data. Both must be aligned to a cache line.
// Each thread goes through its share as `streams` runs side by side. Which is quickest depends on
// the CPU.
void StreamThrough(absl::Span<const std::byte> input, absl::Span<std::byte> output, int threads,
                   size_t streams);

}  // namespace smelt::bench

#endif  // SMELT_TOOLS_BENCH_FLOOR_H_
