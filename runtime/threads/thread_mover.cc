#include "runtime/threads/thread_mover.h"

#include <sched.h>

#include <optional>

#include "runtime/threads/thread_count.h"

namespace smelt {
namespace {

std::optional<CpuMask> AffinityOf(pthread_t thread) {
  CpuMask mask{};
  return pthread_getaffinity_np(thread, sizeof(mask), mask.data()) == 0 ? std::optional(mask)
                                                                        : std::nullopt;
}

// Gives the narrowed mask. It fails if no other core is allowed.
std::optional<CpuMask> ExcludeThisCore(pthread_t thread, CpuMask mask) {
  CPU_CLR_S(sched_getcpu(), sizeof(mask), mask.data());
  return pthread_setaffinity_np(thread, sizeof(mask), mask.data()) == 0 ? std::optional(mask)
                                                                        : std::nullopt;
}

// Unless the host has given the thread another mask meanwhile.
void Restore(pthread_t thread, const CpuMask& own, const CpuMask& narrowed) {
  const CpuMask present = AffinityOf(thread).value_or(narrowed);
  if (CPU_EQUAL_S(sizeof(present), present.data(), narrowed.data()))
    pthread_setaffinity_np(thread, sizeof(own), own.data());
}

}  // namespace

void ThreadMover::WakeElsewhere(pthread_t thread, absl::FunctionRef<void()> wake) {
  if (pthread_equal(thread, pthread_self()) != 0 || !BeginMove()) return wake();
  const std::optional<CpuMask> own = AffinityOf(thread);
  const std::optional<CpuMask> narrowed = own ? ExcludeThisCore(thread, *own) : std::nullopt;
  wake();
  // It must be free to come back, in case it loses its new core in the middle of a task.
  if (own && narrowed) Restore(thread, *own, *narrowed);
  next_move_ = std::chrono::steady_clock::now() + pause_;
}

bool ThreadMover::BeginMove() {
  Time next = next_move_;
  return std::chrono::steady_clock::now() >= next &&
         next_move_.compare_exchange_strong(next, Time::max());
}

}  // namespace smelt
