#ifndef SMELT_RUNTIME_STOPWATCH_H_
#define SMELT_RUNTIME_STOPWATCH_H_

#include <chrono>

namespace smelt {

class Stopwatch {
 public:
  double microseconds() const {
    return std::chrono::duration<double, std::micro>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace smelt

#endif  // SMELT_RUNTIME_STOPWATCH_H_
