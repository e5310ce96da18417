#ifndef SMELT_RUNTIME_THREADS_THREAD_COUNT_H_
#define SMELT_RUNTIME_THREADS_THREAD_COUNT_H_

#include <sched.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"

namespace smelt {

// A larger request is taken to mean this many.
inline constexpr int kMaxThreads = 1024;

// The kernel refuses a mask shorter than its own, which has at most 8192 bits.
using CpuMask = std::array<cpu_set_t, 8192 / CPU_SETSIZE>;

// That of the main thread, since the caller may be one that the host has pinned.
std::optional<CpuMask> ProcessAffinity();

// The cores that this process may use, by its affinity mask and its cgroup's quota.
int DefaultThreadCount();

// The threads that a user's option stands for: 0 means DefaultThreadCount().
absl::StatusOr<int> ResolveThreadCount(int64_t requested);

// The tightest CPU quota of this process's cgroup and those above it, in cores, rounded up.
// `root` is the folder that holds proc/ and sys/.
std::optional<int> CgroupCpuLimit(const std::string& root);

}  // namespace smelt

#endif  // SMELT_RUNTIME_THREADS_THREAD_COUNT_H_
