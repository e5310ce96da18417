#include "runtime/threads/thread_pool.h"

#include <pthread.h>
#include <sched.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <new>

#include "ir/types/tensor.h"
#include "runtime/threads/doorbell.h"
#include "runtime/threads/start_thread.h"
#include "runtime/threads/thread_count.h"
#include "runtime/threads/thread_mover.h"

namespace smelt {
namespace {

using Job = ThreadPool::Job;

// After the system refuses a thread, runs make do without for this long.
constexpr std::chrono::seconds kRetryAfterFailedStart(1);
// A move takes some microseconds. So a run that wakes many workers moves only the first, and futile
// moves among more threads than cores cost little.
constexpr std::chrono::milliseconds kPauseAfterMove(1);

// A thread with a mailbox that holds one job. Handing a job over takes no lock.
class alignas(kCacheLine) Worker {
 public:
  explicit Worker(int index) : index_(index) {}

  bool Start() {
    const auto serve = [](void* worker) -> void* { static_cast<Worker*>(worker)->Serve(); };
    const std::optional<pthread_t> thread = StartThread(serve, this);
    if (!thread) return false;
    thread_ = *thread;
    if (const std::optional<CpuMask> mask = ProcessAffinity())
      pthread_setaffinity_np(*thread, sizeof(CpuMask), mask->data());
    pthread_detach(*thread);
    return true;
  }

  // False if the worker is taken by another job.
  bool Offer(Job& job, ThreadMover& mover) {
    uintptr_t mail = 0;
    while (!mailbox_.compare_exchange_weak(mail, mail | Address(job) | kWanted)) {
      if (mail != 0 && !Holds(mail, job)) return false;
    }
    if (IsWorthMoving(job)) {
      mover.WakeElsewhere(thread_, [this] { mail_came_.Ring(); });
    } else {
      mail_came_.Ring();
    }
    return true;
  }

  void Withdraw(Job& job) {
    uintptr_t mail = mailbox_.load();
    while (Holds(mail, job)) {
      if ((mail & kWanted) == 0) {
        help_ended_.WaitUntil([&] { return !Holds(mailbox_.load(), job); });
        return;
      }
      const uintptr_t rest = (mail & kHelping) != 0 ? mail & ~kWanted : 0;
      if (mailbox_.compare_exchange_weak(mail, rest)) mail = rest;
    }
  }

 private:
  // The mailbox is 0, or a job's address with one or both of these.
  static constexpr uintptr_t kWanted = 1;
  static constexpr uintptr_t kHelping = 2;
  static constexpr uintptr_t kAddressBits = ~(kWanted | kHelping);

  static uintptr_t Address(Job& job) { return reinterpret_cast<uintptr_t>(&job); }
  static bool Holds(uintptr_t mail, Job& job) { return (mail & kAddressBits) == Address(job); }

  // A sleeper may wake up on any core. One that is awake stays where it was seen.
  bool IsWorthMoving(const Job& job) const {
    if (mail_came_.has_sleeper()) return !job.is_brief();
    return core_.load(std::memory_order_relaxed) == sched_getcpu();
  }

  // A store at every poll would take the cache line from the threads that read it.
  void NoteCore() {
    const int core = sched_getcpu();
    if (core_.load(std::memory_order_relaxed) != core) core_.store(core, std::memory_order_relaxed);
  }

  [[noreturn]] void Serve() {
    pthread_setname_np(pthread_self(), "smelt");
    while (true) {
      uintptr_t mail = 0;
      mail_came_.WaitUntil([&] {
        NoteCore();
        mail = mailbox_.load();
        return mail != 0;
      });
      const uintptr_t job = mail & kAddressBits;
      if (!mailbox_.compare_exchange_strong(mail, job | kHelping)) continue;
      reinterpret_cast<Job*>(job)->Help(index_);  // NOLINT(performance-no-int-to-ptr)
      mail = job | kHelping;
      while (!mailbox_.compare_exchange_weak(mail, (mail & kWanted) != 0 ? job | kWanted : 0)) {
      }
      help_ended_.Ring();
    }
  }

  std::atomic<uintptr_t> mailbox_ = 0;
  Doorbell mail_came_;
  Doorbell help_ended_;
  // Where it last looked for mail.
  std::atomic<int> core_ = -1;
  pthread_t thread_{};
  int index_;
};

class SharedPool final : public ThreadPool {
 public:
  // It is never destroyed, because a host's threads may still be running graphs at exit.
  static SharedPool& Get() {
    static auto* const kPool = new SharedPool();
    return *kPool;
  }

  void Request(Job& job, int helpers) override {
    if (size_ < job.helper_limit()) Grow(job.helper_limit());
    const int size = size_;
    for (int index = 0; index < size && helpers > 0; ++index) {
      if (workers_[index]->Offer(job, mover_)) --helpers;
    }
  }

  void Retire(Job& job) override {
    const int size = size_;
    for (int index = 0; index < size; ++index) workers_[index]->Withdraw(job);
  }

 private:
  SharedPool() {
    pthread_atfork([] { Get().growing_.lock(); }, [] { Get().growing_.unlock(); },
                   [] {
                     // The child has none of the threads, and so no move under way.
                     Get().size_ = 0;
                     std::construct_at(&Get().mover_, kPauseAfterMove);
                     Get().growing_.unlock();
                   });
  }

  void Grow(int wanted) {
    const std::scoped_lock lock(growing_);
    const auto now = std::chrono::steady_clock::now();
    while (size_ < wanted && now >= next_attempt_) {
      // A run is under way, so nothing may be thrown.
      workers_[size_].reset(new (std::nothrow) Worker(size_));
      if (workers_[size_] != nullptr && workers_[size_]->Start()) {
        ++size_;
      } else {
        next_attempt_ = now + kRetryAfterFailedStart;
      }
    }
  }

  // The first `size_` have a thread, and may be used without the lock.
  std::array<std::unique_ptr<Worker>, kMaxThreads> workers_;
  std::atomic<int> size_ = 0;
  ThreadMover mover_{kPauseAfterMove};
  std::mutex growing_;
  std::chrono::steady_clock::time_point next_attempt_;
};

}  // namespace

ThreadPool& SharedThreadPool() { return SharedPool::Get(); }

}  // namespace smelt
