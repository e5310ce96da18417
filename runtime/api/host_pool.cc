#include "runtime/api/host_pool.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>

namespace smelt::api {

// Where a task learns whether there is still a job. The last of the pool and its tasks deletes it.
class HostPool::Desk {
 public:
  // Returns how many more tasks to schedule. Those still queued count, so a busy host gets no pile.
  int Post(Job& job, int helpers) {
    const std::scoped_lock lock(mutex_);
    job_ = &job;
    const int more = std::max(0, helpers - queued_);
    queued_ += more;
    return more;
  }

  void Withdraw() {
    std::unique_lock lock(mutex_);
    job_ = nullptr;
    help_ended_.wait(lock, [this] { return helping_ == 0; });
  }

  void Visit() {
    std::unique_lock lock(mutex_);
    --queued_;
    if (Job* const job = job_) {
      const int worker = helping_++;
      lock.unlock();
      job->Help(worker);
      lock.lock();
      if (--helping_ == 0) help_ended_.notify_one();
    }
    Leave(lock);
  }

  void Refused() {
    const std::scoped_lock lock(mutex_);
    --queued_;
  }

  void Close() {
    std::unique_lock lock(mutex_);
    is_closed_ = true;
    Leave(lock);
  }

 private:
  void Leave(std::unique_lock<std::mutex>& lock) {
    const bool is_last = is_closed_ && queued_ == 0;
    lock.unlock();
    if (is_last) delete this;
  }

  std::mutex mutex_;
  std::condition_variable help_ended_;
  Job* job_ = nullptr;
  int queued_ = 0;
  int helping_ = 0;
  bool is_closed_ = false;
};

HostPool::HostPool(Schedule schedule, void* executor)
    : schedule_(schedule), executor_(executor), desk_(new Desk) {}

HostPool::~HostPool() { desk_->Close(); }

void HostPool::Request(Job& job, int helpers) {
  const auto task = [](void* desk) { static_cast<Desk*>(desk)->Visit(); };
  for (int more = desk_->Post(job, helpers); more > 0; --more) {
    if (schedule_(executor_, task, desk_) != 0) desk_->Refused();
  }
}

void HostPool::Retire(Job& /*job*/) { desk_->Withdraw(); }

}  // namespace smelt::api
