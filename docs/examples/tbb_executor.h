// Runs smelt's tasks on the threads of a oneTBB arena.

#ifndef SMELT_DOCS_EXAMPLES_TBB_EXECUTOR_H_
#define SMELT_DOCS_EXAMPLES_TBB_EXECUTOR_H_

#include <oneapi/tbb/task_arena.h>

#include <smelt/smelt.hpp>

class TbbExecutor : public smelt::Executor {
 public:
  explicit TbbExecutor(tbb::task_arena& arena) : arena_(arena) {}

  bool Schedule(void (*task)(void*), void* argument) noexcept override {
    try {
      arena_.enqueue([=] { task(argument); });
      return true;
    } catch (...) {
      return false;
    }
  }

 private:
  tbb::task_arena& arena_;
};

#endif  // SMELT_DOCS_EXAMPLES_TBB_EXECUTOR_H_
