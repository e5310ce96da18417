#ifndef SMELT_FRONTENDS_REPORT_PEAK_H_
#define SMELT_FRONTENDS_REPORT_PEAK_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "ir/types/dtype.h"

namespace smelt::report {

// The GFLOP/s of so many threads when they do nothing but multiply and add in registers, which is
// the bound for a product of matrices. It is the best of several rounds, each of `steps` steps of
// about 2 ns.
absl::StatusOr<double> PeakGigaflops(const std::string& cpu, DType dtype, int threads,
                                     int64_t steps, int rounds);

}  // namespace smelt::report

#endif  // SMELT_FRONTENDS_REPORT_PEAK_H_
