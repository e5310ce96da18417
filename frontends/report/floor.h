#ifndef SMELT_FRONTENDS_REPORT_FLOOR_H_
#define SMELT_FRONTENDS_REPORT_FLOOR_H_

#include <cstddef>

#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace smelt::report {

// The median microseconds to read every byte of `input` and write every byte of `output`, and do
// nothing else: the least that any program can do for such data. It is the quickest of a few ways,
// each timed for about `budget_us`. Both must be aligned to a cache line.
absl::StatusOr<double> FloorMicroseconds(absl::Span<const std::byte> input,
                                         absl::Span<std::byte> output, int threads,
                                         double budget_us);

}  // namespace smelt::report

#endif  // SMELT_FRONTENDS_REPORT_FLOOR_H_
