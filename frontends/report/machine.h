#ifndef SMELT_FRONTENDS_REPORT_MACHINE_H_
#define SMELT_FRONTENDS_REPORT_MACHINE_H_

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "absl/status/statusor.h"
#include "ir/types/device.h"
#include "ir/types/tensor.h"

namespace smelt::report {

// What this machine can do, measured on first use. It serves one device.
class Machine {
 public:
  explicit Machine(std::string cpu) : cpu_(std::move(cpu)) {}

  // The microseconds that only moving this many bytes takes, again and again.
  absl::StatusOr<double> MovingMicroseconds(Device device, int64_t read, int64_t written,
                                            int threads);
  // Of additions and multiplications of f32 in registers, by smelt's own code. For a GPU it is
  // not measured, but follows from its processors and their clock.
  absl::StatusOr<double> OperationsPerMicrosecond(Device device, int threads);

  // The most GFLOP/s that a product of f32 can reach.
  absl::StatusOr<double> ProductGigaflops(Device device, int threads);

 private:
  absl::StatusOr<double> ProbeCpu(int64_t read, int64_t written, int threads);

  std::string cpu_;
  Tensor memory_;
  // Bytes per microsecond, by rounded sizes and threads.
  std::map<std::tuple<int64_t, int64_t, int>, double> bandwidths_;
  std::map<int, double> operation_rates_;
  std::map<int, double> product_rates_;
};

}  // namespace smelt::report

#endif  // SMELT_FRONTENDS_REPORT_MACHINE_H_
