// How much work is worth a thread or a task. These choices change speed and never a result.

#ifndef SMELT_RUNTIME_RUN_TASK_SIZE_H_
#define SMELT_RUNTIME_RUN_TASK_SIZE_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace smelt {

// What one more thread costs a phase. With it, a sum over 512 KB in L2 is split and one over 256 KB
// is not.
inline constexpr double kCyclesPerExtraThread = 3000;
// What the scheduler spends on a step, so the part of it that another thread cannot save.
inline constexpr double kCyclesPerStep = 500;
// Claiming a task and starting a kernel's loops stay within a few percent of this.
inline constexpr double kMinTaskCycles = 4000;
// Set by single runs after a pause, in a virtual machine.
inline constexpr double kCyclesToWakeCore = 200'000;
// About a millisecond: the longest that a thread which loses its core holds work back.
inline constexpr double kMaxTaskCycles = 2e6;

// The n that minimises cycles/n + n*kCyclesPerExtraThread.
inline int ThreadsWorthUsing(double cycles, int64_t limit) {
  return static_cast<int>(std::max(
      1.0, std::min(std::sqrt(cycles / kCyclesPerExtraThread), static_cast<double>(limit))));
}

// The bounds on a phase's tasks, in units.
struct TaskSize {
  int64_t least = 1;
  int64_t most = 1;

  static TaskSize For(int64_t units, double cycles) {
    const auto units_in = [&](double task_cycles) {
      const auto tasks = static_cast<int64_t>(std::max(1.0, cycles / task_cycles));
      return std::max<int64_t>(units / tasks, 1);
    };
    return {units_in(kMinTaskCycles), units_in(kMaxTaskCycles)};
  }

  // Half of what is left of a range: long streams first, and fine pieces to even out the end.
  int64_t Next(int64_t left) const { return left / 2 < least ? left : std::min(left / 2, most); }
};

}  // namespace smelt

#endif  // SMELT_RUNTIME_RUN_TASK_SIZE_H_
