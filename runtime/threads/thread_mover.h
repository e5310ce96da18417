#ifndef SMELT_RUNTIME_THREADS_THREAD_MOVER_H_
#define SMELT_RUNTIME_THREADS_THREAD_MOVER_H_

#include <pthread.h>

#include <atomic>
#include <chrono>

#include "absl/functional/function_ref.h"

namespace smelt {

// Keeps a thread off the core of the thread that wakes it. Linux often puts the two together,
// although another core is idle, and may leave them so for milliseconds.
class ThreadMover {
 public:
  // After one move, there is none for so long.
  explicit ThreadMover(std::chrono::nanoseconds pause) : pause_(pause) {}

  // Calls `wake`. If a move is due, the affinity mask of `thread` lacks this core meanwhile.
  void WakeElsewhere(pthread_t thread, absl::FunctionRef<void()> wake);

 private:
  using Time = std::chrono::steady_clock::time_point;

  bool BeginMove();

  std::chrono::nanoseconds pause_;
  // Never, while one is under way: a second could take the narrowed mask for the thread's own.
  std::atomic<Time> next_move_ = Time::min();
};

}  // namespace smelt

#endif  // SMELT_RUNTIME_THREADS_THREAD_MOVER_H_
