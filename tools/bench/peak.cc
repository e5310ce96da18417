// Prints the GFLOP/s of all cores when they do nothing but multiply and add in registers. It is the
// bound for a product of matrices. Usage: peak [CPU]

#include "frontends/report/peak.h"

#include <iostream>

#include "absl/strings/str_format.h"
#include "runtime/threads/thread_count.h"

int main(int count, char** arguments) {
  const int cores = smelt::DefaultThreadCount();
  for (const smelt::DType dtype : {smelt::DType::kF32, smelt::DType::kF64}) {
    const absl::StatusOr<double> peak = smelt::report::PeakGigaflops(
        count > 1 ? arguments[1] : "", dtype, cores, /*steps=*/10'000'000, /*rounds=*/30);
    if (!peak.ok()) {
      std::cerr << peak.status().message() << '\n';
      return 1;
    }
    std::cout << absl::StrFormat("%s: %.0f GFLOP/s on %d cores\n", Name(dtype), *peak, cores);
  }
}
