// All that `profile` finds out. The text, the JSON and the page are views of it.

#ifndef SMELT_FRONTENDS_REPORT_PROFILE_H_
#define SMELT_FRONTENDS_REPORT_PROFILE_H_

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "frontends/report/like_kernels.h"
#include "frontends/report/timing.h"
#include "frontends/report/workload.h"

namespace smelt::report {

// What a kernel's time is near to.
enum class Bound : uint8_t { kMemory, kArithmetic, kStartUp, kNeither };

// In microseconds.
struct KernelTime {
  double median = 0;
  // What only moving its bytes would take, and only its arithmetic.
  double moving = 0;
  double computing = 0;
  // The part of `computing` that its products would take at the peak.
  double multiplying = 0;
  // How many kernels these times are the sum of.
  int64_t count = 1;

  double of_bandwidth() const { return moving / median; }
  // The share of the nearer limit that it reaches: the bandwidth, or the peak for products.
  double of_limit() const { return std::max(moving, multiplying) / median; }
  bool is_mostly_products() const { return 2 * multiplying > computing; }
  Bound bound() const;
};

// One program, on one set of sizes and threads.
struct Measurement {
  std::map<std::string, int64_t> sizes;
  // It has no kernels for the interpreter.
  PlanReport plan;
  Times run_us;
  // Alongside the plan's.
  std::vector<KernelTime> kernels;
  double operations_per_us = 0;
  // For products of f32. It is 0 if there is no product.
  double peak_gigaflops = 0;

  // What a run takes beyond its kernels. It is negative if they gain by running side by side.
  double overhead_us() const;
  double bytes_moved() const;
  // The group that takes longest comes first.
  std::vector<LikeKernels> GroupsByTime() const;
  // Their sum.
  KernelTime TimeOf(const LikeKernels& group) const;
  double Gigaflops(const LikeKernels& group) const;
};

struct Unfused {
  double slowdown = 1;
  size_t kernels = 0;
  std::optional<int64_t> temp_bytes;
};

// An earlier result.
struct Baseline {
  std::string file;
  double median_us = 0;
  // The kernels' medians, by their nodes. Several kernels may have the same.
  std::map<std::vector<std::string>, std::vector<double>> kernels;
  std::map<std::string, int64_t> sizes;
  std::optional<int64_t> threads;
  Device device = Device::kCpu;
  // The medians of a sweep, by "NAME=N".
  std::map<std::string, double> sweep;
};

struct SweepPoint {
  int64_t value = 0;
  Measurement measurement;
};

struct Profile {
  std::string file;
  // In a sweep, that of the last point.
  Measurement main;
  std::string swept;
  std::vector<SweepPoint> sweep;
  std::optional<Unfused> unfused;
  std::optional<Baseline> baseline;
  std::vector<std::string> advice;
  std::vector<TracedRun> traces;
  std::optional<std::string> warning;
};

absl::string_view Name(Bound bound);
// Of a thread in a trace.
std::string LaneName(const PlanReport& plan, int thread);

// 0 if no time passed.
inline double GigabytesPerSecond(double bytes, double microseconds) {
  return microseconds > 0 ? bytes / microseconds / 1e3 : 0;
}

}  // namespace smelt::report

#endif  // SMELT_FRONTENDS_REPORT_PROFILE_H_
