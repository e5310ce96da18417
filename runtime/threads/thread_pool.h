#ifndef SMELT_RUNTIME_THREADS_THREAD_POOL_H_
#define SMELT_RUNTIME_THREADS_THREAD_POOL_H_

namespace smelt {

// Where a run gets its extra threads. The caller's thread can finish a run alone, so a pool may
// send help late, or less than was asked for, or none.
class ThreadPool {
 public:
  class Job {
   public:
    // Does whatever work is ready and returns; it never waits. Any number of threads may call it
    // at once. A thread that gives the same `worker` (0 or more) each time tends to get the same
    // data, which its cache may still hold.
    virtual void Help(int worker) = 0;

    // The most helpers that this run will ask for.
    virtual int helper_limit() const = 0;

    // Whether it would end before an idle core has woken up.
    virtual bool is_brief() const { return false; }

   protected:
    ~Job() = default;
  };

  virtual ~ThreadPool() = default;

  // Asks that `helpers` threads each call job.Help() once more, and returns without waiting. It is
  // called by the job's owner and from inside Help().
  virtual void Request(Job& job, int helpers) = 0;

  // Returns when no thread is in job.Help() and none will enter it. The job makes no request
  // meanwhile.
  virtual void Retire(Job& job) = 0;
};

// The process's own pool. It starts threads when a job first needs them, and again in the child of
// a fork. They take no asynchronous signal and sleep when idle.
ThreadPool& SharedThreadPool();

}  // namespace smelt

#endif  // SMELT_RUNTIME_THREADS_THREAD_POOL_H_
