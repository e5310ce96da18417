#include "runtime/threads/doorbell.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <limits>

#include "runtime/code/host.h"

namespace smelt {
namespace {

// Covers the gap between two phases, or two runs in a loop. After it a waiter offers its core at
// every turn, in case the thread that it waits for has none.
constexpr std::chrono::microseconds kSpinAlone(10);
// Several times what a sleep and a wake-up cost, yet too short for an idle process to notice.
constexpr std::chrono::microseconds kSpinInAll(250);
constexpr int kPollsPerClockReading = 16;

bool SpinUntil(absl::FunctionRef<bool()> condition) {
  if (condition()) return true;
  const auto start = std::chrono::steady_clock::now();
  while (true) {
    for (int poll = 0; poll < kPollsPerClockReading; ++poll) {
      if (condition()) return true;
      PauseWhileSpinning();
    }
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > kSpinInAll) return false;
    if (waited > kSpinAlone) sched_yield();
  }
}

// std::atomic::wait would spin again, and counts its waiters in a table that a fork leaves stale.
void Futex(std::atomic<uint32_t>& word, int operation, uint32_t value) {
  syscall(SYS_futex, &word, operation, value, nullptr, nullptr, 0);
}

}  // namespace

void Doorbell::WaitUntil(absl::FunctionRef<bool()> condition) {
  // A ring means that more is likely to follow, so a thread that wakes too late spins again.
  while (!SpinUntil(condition)) {
    const uint32_t asleep = state_.fetch_or(1) | 1;
    if (condition()) return;
    Futex(state_, FUTEX_WAIT_PRIVATE, asleep);
  }
}

void Doorbell::Ring() {
  uint32_t state = state_.load();
  if (state % 2 == 1 && state_.compare_exchange_strong(state, state + 1)) {
    Futex(state_, FUTEX_WAKE_PRIVATE, std::numeric_limits<int>::max());
  }
}

}  // namespace smelt
