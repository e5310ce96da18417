#ifndef SMELT_RUNTIME_API_HOST_POOL_H_
#define SMELT_RUNTIME_API_HOST_POOL_H_

#include "runtime/threads/thread_pool.h"

namespace smelt::api {

// Gets one context's help from a host's executor, which may run a task at once, or long after the
// run has ended and the context is gone. A run never waits for a task that has not started.
class HostPool final : public ThreadPool {
 public:
  using Schedule = int (*)(void* executor, void (*task)(void*), void* argument);

  HostPool(Schedule schedule, void* executor);
  HostPool(const HostPool&) = delete;
  HostPool& operator=(const HostPool&) = delete;
  ~HostPool() override;

  void Request(Job& job, int helpers) override;
  void Retire(Job& job) override;

 private:
  class Desk;

  Schedule schedule_;
  void* executor_;
  Desk* desk_;
};

}  // namespace smelt::api

#endif  // SMELT_RUNTIME_API_HOST_POOL_H_
