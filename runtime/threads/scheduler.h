#ifndef SMELT_RUNTIME_THREADS_SCHEDULER_H_
#define SMELT_RUNTIME_THREADS_SCHEDULER_H_

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "runtime/run/interruption.h"
#include "runtime/run/sized_plan.h"
#include "runtime/threads/doorbell.h"
#include "runtime/threads/task_observer.h"
#include "runtime/threads/thread_pool.h"

namespace smelt {

// Runs a sized plan's steps on the caller's thread and on whatever help the pool sends.
//
// A call starts when its dependencies have ended. A step for several threads is cut into one range
// for each; a thread works through its own and then takes from the others'. So a thread sees
// the same data in every run, and nobody waits for a thread that has not arrived.
class Scheduler final : private ThreadPool::Job {
 public:
  // Both must outlive this.
  Scheduler(const SizedPlan& plan, ThreadPool& pool);

  // Follows each evaluation of the plan. It allocates only to grow.
  void Prepare();

  // Runs the calls from `begin` up to `end`; the earlier ones must have run. If kernels fail, the
  // error is the one that a single thread would meet first.
  absl::Status Run(int begin, int end, const Interruption& interruption = {},
                   TaskObserver* observer = nullptr);

 private:
  static constexpr int kNoStep = -1;

  // Each of these has a cache line to itself, since different threads write to neighbours.
  struct alignas(kCacheLine) Range {
    std::atomic<int64_t> next;
    int64_t end;
  };
  struct alignas(kCacheLine) Progress {
    std::atomic<int64_t> units_left;
    Range* shares;
  };
  // A place in the run, with scratch and a share of each step. The caller has the first.
  struct alignas(kCacheLine) Seat {
    std::atomic<bool> taken;
  };

  // A step and a unit: the order in which one thread would work.
  using Position = std::pair<int, int64_t>;
  struct Failure {
    Position position;
    int32_t status;
    std::optional<BadIndex> index;
  };

  void Help(int worker) override;
  int helper_limit() const override { return plan_.threads() - 1; }
  bool is_brief() const override { return plan_.cycles() < kCyclesToWakeCore; }

  int32_t Execute(const Step& step, int64_t begin, int64_t end, int seat) const;
  absl::Status RunInline(int begin, int end) const;
  absl::Status RunInParallel(int begin, int end);

  // Works until no step is ready.
  void Work(int seat);
  int ReadyStep(int position) const { return ready_[position].load(); }
  // Runs tasks of a wide step until all are claimed. Returns how many units that was.
  int64_t RunTasks(int step, int seat);
  void RunTask(int step, int64_t begin, int64_t end, int seat);

  // Opens what follows a step that has ended, and runs what is too small to hand on.
  void Advance(int step, int seat);
  // Returns a step that it keeps for this thread, or kNoStep.
  int OpenSuccessors(int step);
  // Puts the step in the queue, or in `*kept` if there is such a place free and the step is narrow.
  void Open(int step, int* kept);
  void CallForHelp(int threads);

  const SizedPlan& plan_;
  ThreadPool& pool_;
  std::vector<std::vector<int>> dependents_;
  std::vector<std::atomic<int>> dependencies_left_;
  std::vector<Progress> progress_;
  std::vector<Range> ranges_;
  std::vector<Seat> seats_;
  int end_call_ = 0;
  const Interruption* interruption_ = nullptr;
  TaskObserver* observer_ = nullptr;

  // A queue that each step enters at most once in a run. kNoStep follows the last.
  std::vector<std::atomic<int>> ready_;
  alignas(kCacheLine) std::atomic<int> head_ = 0;
  std::atomic<int> tail_ = 0;
  // The widths of the steps that are open, added up. The run is over when it is 0.
  std::atomic<int> demand_ = 0;
  Doorbell caller_bell_;

  alignas(kCacheLine) std::atomic<bool> failed_ = false;
  std::atomic<absl::StatusCode> stopped_ = absl::StatusCode::kOk;
  std::mutex failure_mutex_;
  Failure failure_{};
};

}  // namespace smelt

#endif  // SMELT_RUNTIME_THREADS_SCHEDULER_H_
