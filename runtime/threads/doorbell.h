#ifndef SMELT_RUNTIME_THREADS_DOORBELL_H_
#define SMELT_RUNTIME_THREADS_DOORBELL_H_

#include <atomic>
#include <cstdint>

#include "absl/functional/function_ref.h"

namespace smelt {

// Lets threads wait for a condition on atomics, spinning at first and then asleep. Both sides must
// use sequentially consistent operations on those atomics.
class Doorbell {
 public:
  void WaitUntil(absl::FunctionRef<bool()> condition);

  // Call it after making a condition true. It makes a system call only if a thread sleeps.
  void Ring();

  bool has_sleeper() const { return state_ % 2 == 1; }

 private:
  // Odd while a thread may be asleep. A ring makes it the next even number.
  std::atomic<uint32_t> state_ = 0;
};

}  // namespace smelt

#endif  // SMELT_RUNTIME_THREADS_DOORBELL_H_
