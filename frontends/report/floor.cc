#include "frontends/report/floor.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "frontends/report/timing.h"
#include "ir/types/status.h"
#include "runtime/code/cpu_features.h"
#include "runtime/threads/thread_pool.h"

namespace smelt::report {
namespace {

using Block = uint64_t __attribute__((vector_size(32)));
constexpr size_t kBlocksPerLine = 2;
constexpr size_t kBlocksAhead = (16 << 10) / sizeof(Block);

[[gnu::always_inline]] inline uint64_t Stream(const Block* input, size_t reads, Block* output,
                                              size_t writes, size_t streams) {
  const size_t read_length = reads / kBlocksPerLine / streams * kBlocksPerLine;
  const size_t write_length = writes / kBlocksPerLine / streams * kBlocksPerLine;
  const size_t ahead = kBlocksAhead / streams;
  Block seen = {};
  for (size_t i = 0; i < std::max(read_length, write_length); i += kBlocksPerLine) {
    for (size_t at = i; i < read_length && at < streams * read_length; at += read_length) {
      __builtin_prefetch(input + at + ahead);
      seen ^= input[at] ^ input[at + 1];
    }
    for (size_t at = i; i < write_length && at < streams * write_length; at += write_length) {
      output[at] = output[at + 1] = seen;
    }
  }
  return seen[0] ^ seen[1] ^ seen[2] ^ seen[3];
}

#ifdef __x86_64__
[[gnu::target("avx2")]]
#endif
uint64_t StreamWithAvx2(const Block* input, size_t reads, Block* output, size_t writes,
                        size_t streams) {
  return Stream(input, reads, output, writes, streams);
}

uint64_t StreamAsBest(const Block* input, size_t reads, Block* output, size_t writes,
                      size_t streams) {
  static const bool has_avx2 = HostHasFeature("avx2");
  return has_avx2 ? StreamWithAvx2(input, reads, output, writes, streams)
                  : Stream(input, reads, output, writes, streams);
}

class StreamJob final : public ThreadPool::Job {
 public:
  StreamJob(absl::Span<const std::byte> input, absl::Span<std::byte> output, int threads,
            size_t streams)
      : input_(input), output_(output), threads_(threads), streams_(streams) {}

  void Help(int /*worker*/) override {
    const size_t reads = input_.size() / sizeof(Block) / threads_;
    const size_t writes = output_.size() / sizeof(Block) / threads_;
    for (int share = next_++; share < threads_; share = next_++) {
      checksum_ ^= StreamAsBest(reinterpret_cast<const Block*>(input_.data()) + (share * reads),
                                reads, reinterpret_cast<Block*>(output_.data()) + (share * writes),
                                writes, streams_);
    }
  }
  int helper_limit() const override { return threads_ - 1; }

 private:
  absl::Span<const std::byte> input_;
  absl::Span<std::byte> output_;
  int threads_;
  size_t streams_;
  std::atomic<int> next_ = 0;
  // Keeps the reads from being optimised away.
  std::atomic<uint64_t> checksum_ = 0;
};

// Each thread goes through its share as `streams` runs side by side.
void StreamThrough(absl::Span<const std::byte> input, absl::Span<std::byte> output, int threads,
                   size_t streams) {
  StreamJob job(input, output, threads, streams);
  if (threads == 1) return job.Help(0);
  SharedThreadPool().Request(job, threads - 1);
  job.Help(0);
  SharedThreadPool().Retire(job);
}

}  // namespace

absl::StatusOr<double> FloorMicroseconds(absl::Span<const std::byte> input,
                                         absl::Span<std::byte> output, int threads,
                                         double budget_us) {
  // Below this, waking a thread may cost more than it saves.
  constexpr size_t kWorthThreads = 1 << 20;
  std::vector<std::pair<int, size_t>> ways = {{threads, 1}, {threads, 4}};
  if (threads > 1 && input.size() + output.size() < kWorthThreads) ways.emplace_back(1, 1);
  double least = std::numeric_limits<double>::infinity();
  for (const auto& way : ways) {
    const Sampler sampler([&] {
      StreamThrough(input, output, way.first, way.second);
      return absl::OkStatus();
    });
    SMELT_ASSIGN_OR_RETURN(const Times times, TimeRuns(sampler, budget_us));
    least = std::min(least, times.median);
  }
  return least;
}

}  // namespace smelt::report
