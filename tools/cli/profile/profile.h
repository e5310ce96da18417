// All that `profile` finds out. The text, the JSON and the page are views of it.

#ifndef SMELT_TOOLS_CLI_PROFILE_PROFILE_H_
#define SMELT_TOOLS_CLI_PROFILE_PROFILE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/cli/plan_report.h"
#include "tools/cli/profile/timing.h"
#include "tools/cli/profile/workload.h"

namespace smelt::cli {

// What a kernel's time is near to.
enum class Bound : uint8_t { kMemory, kArithmetic, kStartUp, kNeither };

// In microseconds.
struct KernelTime {
  double median = 0;
  // What only moving its bytes would take, and only its arithmetic.
  double moving = 0;
  double computing = 0;

  double of_bandwidth() const { return moving / median; }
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

  // What a run takes beyond its kernels. It is negative if they gain by running side by side.
  double overhead_us() const;
  double bytes_moved() const;
  // Positions, the slowest first.
  std::vector<int> KernelsByTime() const;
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
};

absl::string_view Name(Bound bound);
// Of a thread in a trace.
std::string LaneName(const PlanReport& plan, int thread);

// 0 if no time passed.
inline double GigabytesPerSecond(double bytes, double microseconds) {
  return microseconds > 0 ? bytes / microseconds / 1e3 : 0;
}

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_PROFILE_PROFILE_H_
