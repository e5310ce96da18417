// Prints the microseconds that it takes only to read and to write so many bytes.
// Usage: floor BYTES_READ BYTES_WRITTEN THREADS

#include "frontends/report/floor.h"

#include <cstring>
#include <iostream>

#include "absl/strings/numbers.h"
#include "ir/types/status.h"
#include "ir/types/tensor.h"

namespace smelt {
namespace {

absl::StatusOr<double> TimeFloor(int64_t read, int64_t written, int threads) {
  SMELT_ASSIGN_OR_RETURN(const Tensor input, Tensor::Allocate(DType::kU8, {read}));
  SMELT_ASSIGN_OR_RETURN(const Tensor output, Tensor::Allocate(DType::kU8, {written}));
  // Pages that were never written all share one page of zeros.
  std::memset(input.data, 1, read);
  return report::FloorMicroseconds(absl::MakeSpan(input.data, read),
                                   absl::MakeSpan(output.data, written), threads,
                                   /*budget_us=*/5e4);
}

}  // namespace
}  // namespace smelt

int main(int count, char** arguments) {
  uint32_t read = 0;
  uint32_t written = 0;
  int threads = 0;
  if (count != 4 || !absl::SimpleAtoi(arguments[1], &read) ||
      !absl::SimpleAtoi(arguments[2], &written) || !absl::SimpleAtoi(arguments[3], &threads) ||
      threads < 1) {
    std::cerr << "Usage: floor BYTES_READ BYTES_WRITTEN THREADS\n";
    return 2;
  }
  const absl::StatusOr<double> microseconds = smelt::TimeFloor(read, written, threads);
  if (!microseconds.ok()) {
    std::cerr << microseconds.status().message() << '\n';
    return 1;
  }
  std::cout << *microseconds << '\n';
}
