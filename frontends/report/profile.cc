#include "frontends/report/profile.h"

#include <algorithm>
#include <array>

namespace smelt::report {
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
  return median < kTinyKernelUs * static_cast<double>(count) ? Bound::kStartUp : Bound::kNeither;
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

std::vector<LikeKernels> Measurement::GroupsByTime() const {
  std::vector<LikeKernels> groups = GroupLikeKernels(plan);
  std::vector<double> times(kernels.size());
  for (const LikeKernels& group : groups) times[group.front()] = TimeOf(group).median;
  std::ranges::stable_sort(groups, std::greater<>(),
                           [&](const LikeKernels& group) { return times[group.front()]; });
  return groups;
}

KernelTime Measurement::TimeOf(const LikeKernels& group) const {
  KernelTime sum = {.count = std::ssize(group)};
  for (const int i : group) {
    sum.median += kernels[i].median;
    sum.moving += kernels[i].moving;
    sum.computing += kernels[i].computing;
    sum.multiplying += kernels[i].multiplying;
  }
  return sum;
}

double Measurement::Gigaflops(const LikeKernels& group) const {
  double flops = 0;
  for (const int i : group) flops += 2 * static_cast<double>(plan.kernels[i].multiply_adds);
  return flops > 0 ? flops / TimeOf(group).median / 1e3 : 0;
}

}  // namespace smelt::report
