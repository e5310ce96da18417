#ifndef SMELT_TOOLS_BENCH_FLOOR_H_
#define SMELT_TOOLS_BENCH_FLOOR_H_

#include <cstddef>

#include "absl/types/span.h"

namespace smelt::bench {

// Reads every byte of `input` and writes every byte of `output`, and does nothing else: the least
// that any program can do for such data. Both must be aligned to a cache line.
void StreamThrough(absl::Span<const std::byte> input, absl::Span<std::byte> output, int threads);

}  // namespace smelt::bench

#endif  // SMELT_TOOLS_BENCH_FLOOR_H_
