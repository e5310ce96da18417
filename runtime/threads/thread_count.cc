#include "runtime/threads/thread_count.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>
#include <vector>

#include "absl/strings/str_split.h"
#include "ir/types/status.h"

namespace smelt {
namespace {

int AffinityCount() {
  const std::optional<CpuMask> mask = ProcessAffinity();
  return mask ? CPU_COUNT_S(sizeof(CpuMask), mask->data()) : 1;
}

// No quota reads as "max" in version 2 of cgroups, and as -1 in version 1.
std::optional<int> ReadQuota(const std::string& folder) {
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return std::min<int64_t>(((quota - 1) / period) + 1, kMaxThreads);
}

}  // namespace

std::optional<int> CgroupCpuLimit(const std::string& root) {
  std::optional<int> limit;
  std::ifstream memberships(root + "/proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    // Each line is "number:controllers:path". Version 2 names no controllers.
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const std::vector<std::string> controllers = absl::StrSplit(fields[1], ',');
    if (!fields[1].empty() && std::ranges::count(controllers, "cpu") == 0) continue;

    // A container may see its own group at the top, so every level is tried.
    std::string folder = absl::StrCat(root, "/sys/fs/cgroup", fields[1].empty() ? "" : "/cpu");
    for (const absl::string_view level : absl::StrSplit(fields[2], '/')) {
      absl::StrAppend(&folder, level, "/");
      if (const std::optional<int> quota = ReadQuota(folder)) {
        limit = std::min(*quota, limit.value_or(*quota));
      }
    }
  }
  return limit;
}

std::optional<CpuMask> ProcessAffinity() {
  CpuMask mask{};
  return sched_getaffinity(getpid(), sizeof(mask), mask.data()) == 0 ? std::optional(mask)
                                                                     : std::nullopt;
}

int DefaultThreadCount() {
  return std::min(AffinityCount(), CgroupCpuLimit("").value_or(kMaxThreads));
}

absl::StatusOr<int> ResolveThreadCount(int64_t requested) {
  if (requested < 0) return UserError("expected a thread count of 0 or more, found ", requested);
  return requested == 0 ? DefaultThreadCount()
                        : static_cast<int>(std::min<int64_t>(requested, kMaxThreads));
}

}  // namespace smelt
