#include "runtime/threads/parallel_copy.h"

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace smelt {
namespace {

// Some tens of microseconds.
constexpr int64_t kPartBytes = 256 << 10;
constexpr int64_t kPartsPerThread = 4;

class CopyJob final : public ThreadPool::Job {
 public:
  CopyJob(const TensorView& from, const TensorView& to, int64_t parts, int helpers)
      : from_(from), to_(to), parts_(parts), helpers_(helpers) {}

  void Help(int /*worker*/) override {
    for (int64_t part = next_++; part < parts_; part = next_++)
      CopyElements(from_, to_, part, parts_);
  }
  int helper_limit() const override { return helpers_; }

 private:
  const TensorView& from_;
  const TensorView& to_;
  int64_t parts_;
  int helpers_;
  std::atomic<int64_t> next_ = 0;
};

}  // namespace

void CopyInParallel(const TensorView& from, const TensorView& to, ThreadPool& pool, int threads) {
  const int64_t parts =
      std::min(from.size() * ByteSize(from.dtype) / kPartBytes, threads * kPartsPerThread);
  const auto helpers = static_cast<int>(std::min<int64_t>(parts, threads) - 1);
  if (helpers <= 0) return CopyElements(from, to);
  CopyJob job(from, to, parts, helpers);
  pool.Request(job, helpers);
  job.Help(0);
  pool.Retire(job);
}

}  // namespace smelt
