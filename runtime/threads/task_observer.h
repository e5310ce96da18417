#ifndef SMELT_RUNTIME_THREADS_TASK_OBSERVER_H_
#define SMELT_RUNTIME_THREADS_TASK_OBSERVER_H_

#include <cstdint>

namespace smelt {

// Is told of each task of a run, on the thread that runs it. `seat` numbers the run's threads, from
// 0 for the caller's.
class TaskObserver {
 public:
  virtual ~TaskObserver() = default;
  virtual void Begin(int seat) noexcept = 0;
  // `call` is a position in Plan::calls.
  virtual void End(int seat, int call, int64_t units) noexcept = 0;
};

}  // namespace smelt

#endif  // SMELT_RUNTIME_THREADS_TASK_OBSERVER_H_
