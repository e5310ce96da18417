#include "runtime/threads/thread_mover.h"

#include <sched.h>

#include "runtime/threads/thread_count.h"

namespace smelt {
namespace {

// It fails if no other core is allowed.
bool ExcludeThisCore(pthread_t thread, CpuMask mask) {
  CPU_CLR_S(sched_getcpu(), sizeof(mask), mask.data());
  return pthread_setaffinity_np(thread, sizeof(mask), mask.data()) == 0;
}

}  // namespace

void ThreadMover::WakeElsewhere(pthread_t thread, absl::FunctionRef<void()> wake) {
  if (pthread_equal(thread, pthread_self()) != 0 || !BeginMove()) return wake();
  CpuMask own{};
  const bool is_excluded =
      pthread_getaffinity_np(thread, sizeof(own), own.data()) == 0 && ExcludeThisCore(thread, own);
  wake();
  // It must be free to come back, in case it loses its new core in the middle of a task.
  if (is_excluded) pthread_setaffinity_np(thread, sizeof(own), own.data());
  next_move_ = std::chrono::steady_clock::now() + pause_;
}

bool ThreadMover::BeginMove() {
  Time next = next_move_;
  return std::chrono::steady_clock::now() >= next &&
         next_move_.compare_exchange_strong(next, Time::max());
}

}  // namespace smelt
