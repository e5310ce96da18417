#include "tools/cli/profile/profile.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace smelt::cli {
namespace {

// The shares of the machine's rates from which a kernel counts as held back by them. Operations are
// only estimated, and loads and loops share their ports.
constexpr double kNearBandwidth = 0.6;
constexpr double kNearArithmetic = 0.3;
// Entering a kernel and filling its pipelines takes a good part of this.
constexpr double kTinyKernelUs = 2;

}  // namespace

Bound KernelTime::bound() const {
  if (moving >= kNearBandwidth * median && moving >= computing) return Bound::kMemory;
  if (computing >= kNearArithmetic * median) return Bound::kArithmetic;
  return median < kTinyKernelUs ? Bound::kStartUp : Bound::kNeither;
}

absl::string_view Name(Bound bound) {
  constexpr std::array<absl::string_view, 4> kNames = {"memory", "arithmetic", "start-up",
                                                       "neither"};
  return kNames[static_cast<int>(bound)];
}

std::string LaneName(const PlanReport& plan, int thread) {
  if (plan.device == Device::kCuda) return "GPU";
  return thread == 0 ? "caller" : "worker " + std::to_string(thread);
}

double Measurement::overhead_us() const {
  double rest = run_us.median;
  for (const KernelTime& kernel : kernels) rest -= kernel.median;
  return rest;
}

double Measurement::bytes_moved() const {
  double bytes = 0;
  for (const KernelReport& kernel : plan.kernels)
    bytes += static_cast<double>(kernel.bytes_moved.value_or(0));
  return bytes;
}

std::vector<int> Measurement::KernelsByTime() const {
  std::vector<int> order(kernels.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater<>(), [this](int i) { return kernels[i].median; });
  return order;
}

}  // namespace smelt::cli
