#include "tools/bench/floor.h"

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "runtime/thread_pool.h"

namespace smelt::bench {
namespace {

using Block = uint64_t __attribute__((vector_size(32)));
// One stream does not keep a core's memory queue full.
constexpr size_t kStreams = 4;

__attribute__((target_clones("avx2", "default"))) uint64_t Stream(const Block* input, size_t reads,
                                                                  Block* output, size_t writes) {
  const size_t read_length = reads / kStreams;
  const size_t write_length = writes / kStreams;
  Block seen = {};
  for (size_t i = 0; i < std::max(read_length, write_length); ++i) {
    for (size_t stream = 0; stream < kStreams && i < read_length; ++stream)
      seen ^= input[(stream * read_length) + i];
    for (size_t stream = 0; stream < kStreams && i < write_length; ++stream)
      output[(stream * write_length) + i] = seen;
  }
  return seen[0] ^ seen[1] ^ seen[2] ^ seen[3];
}

class StreamJob final : public ThreadPool::Job {
 public:
  StreamJob(absl::Span<const std::byte> input, absl::Span<std::byte> output, int threads)
      : input_(input), output_(output), threads_(threads) {}

  void Help(int /*worker*/) override {
    const size_t reads = input_.size() / sizeof(Block) / threads_;
    const size_t writes = output_.size() / sizeof(Block) / threads_;
    for (int share = next_++; share < threads_; share = next_++) {
      checksum_ ^= Stream(reinterpret_cast<const Block*>(input_.data()) + (share * reads), reads,
                          reinterpret_cast<Block*>(output_.data()) + (share * writes), writes);
    }
  }
  int helper_limit() const override { return threads_ - 1; }

 private:
  absl::Span<const std::byte> input_;
  absl::Span<std::byte> output_;
  int threads_;
  std::atomic<int> next_ = 0;
  // Keeps the reads from being optimised away.
  std::atomic<uint64_t> checksum_ = 0;
};

}  // namespace

void StreamThrough(absl::Span<const std::byte> input, absl::Span<std::byte> output, int threads) {
  StreamJob job(input, output, threads);
  SharedThreadPool().Request(job, threads - 1);
  job.Help(0);
  SharedThreadPool().Retire(job);
}

}  // namespace smelt::bench
