#include "frontends/python/binding/signals.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>
#include <utility>

namespace smelt::python {

bool Signals::Poll() {
  // Each poll may wait some milliseconds for the GIL.
  constexpr int64_t kIntervalNs = 100'000'000;
  if (is_stopped_ || std::this_thread::get_id() != caller_) return is_stopped_;
  timespec time = {};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  const int64_t now = (time.tv_sec * 1'000'000'000) + time.tv_nsec;
  if (now < next_poll_ns_ || std::exchange(next_poll_ns_, now + kIntervalNs) == 0) return false;
  // Handlers run only in the main thread. Another could be ended here, if Python is exiting.
  if (syscall(SYS_gettid) != getpid()) return false;
  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) {
    raised_.emplace();
    is_stopped_ = true;
  }
  return is_stopped_;
}

}  // namespace smelt::python
