#include "frontends/report/machine.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "frontends/report/floor.h"
#include "frontends/report/peak.h"
#include "frontends/report/workload.h"
#include "ir/graph_builder.h"
#include "ir/types/status.h"
#include "runtime/cuda/gpu.h"

namespace smelt::report {
namespace {

// Beyond any cache, so more would move no faster.
constexpr double kMostProbeBytes = 512 << 20;
constexpr double kProbeBudgetUs = 3000;

// In whole cache lines, and keeping three significant bits, so that like kernels share a probe.
int64_t ProbeBytes(double bytes) {
  const auto lines = static_cast<uint64_t>((bytes + kCacheLine - 1) / kCacheLine);
  const int dropped = std::max(0, static_cast<int>(std::bit_width(lines)) - 3);
  return static_cast<int64_t>(lines >> dropped << dropped) * kCacheLine;
}

constexpr int kChains = 8;
constexpr int kLinks = 6;

// Several chains that do not wait for each other, so that latency does not count.
absl::StatusOr<Graph> ArithmeticProbe(int64_t elements) {
  GraphBuilder builder;
  SMELT_ASSIGN_OR_RETURN(const NodeId x, builder.AddInput({"x"}, {DType::kF32, {elements}}));
  std::vector<NodeId> chains;
  for (int chain = 0; chain < kChains; ++chain) {
    SMELT_ASSIGN_OR_RETURN(
        chains.emplace_back(),
        builder.Add(OpKind::kConstant, {},
                    {{Attr::kValue, Tensor::Filled(DType::kF32, {}, 2.0 + chain)}}, {}));
  }
  for (int link = 0; link < kLinks; ++link) {
    for (NodeId& end : chains) {
      SMELT_ASSIGN_OR_RETURN(
          end, builder.Add(link % 2 == 0 ? ElementOp::kAdd : ElementOp::kMul, {end, x}, {}, {}));
    }
  }
  NodeId total = x;
  for (const NodeId end : chains) {
    SMELT_ASSIGN_OR_RETURN(total, builder.Add(ElementOp::kAdd, {total, end}, {}, {"speed_probe"}));
  }
  SMELT_RETURN_IF_ERROR(builder.AddOutput({"y", total}));
  return std::move(builder).Finish();
}

// A copy within the GPU that reads half of the bytes and writes the rest, in microseconds.
absl::StatusOr<double> ProbeGpu(int64_t bytes) {
  constexpr int kCopies = 9;
  SMELT_ASSIGN_OR_RETURN(const auto gpu, cuda::Gpu::Open(0));
  SMELT_ASSIGN_OR_RETURN(const cuda::Resource from, gpu->Allocate(bytes / 2));
  SMELT_ASSIGN_OR_RETURN(const cuda::Resource to, gpu->Allocate(bytes / 2));
  absl::StatusOr<std::vector<double>> times;
  SMELT_RETURN_IF_ERROR(gpu->Use([&] {
    times = gpu->Time(kCopies, nullptr,
                      [&](int) { return gpu->Copy(to.get(), from.get(), bytes / 2, nullptr); });
    return times.status();
  }));
  return Summarise(*std::move(times)).median;
}

}  // namespace

absl::StatusOr<double> Machine::MovingMicroseconds(Device device, int64_t read, int64_t written,
                                                   int threads) {
  const double total = static_cast<double>(read) + static_cast<double>(written);
  if (total == 0) return 0.0;
  const double scale = std::min(1.0, kMostProbeBytes / total);
  const int64_t to_read = ProbeBytes(scale * static_cast<double>(read));
  const int64_t to_write = ProbeBytes(scale * static_cast<double>(written));
  double& bandwidth = bandwidths_[{to_read, to_write, threads}];
  if (bandwidth > 0) return total / bandwidth;

  SMELT_ASSIGN_OR_RETURN(const double us, device == Device::kCuda
                                              ? ProbeGpu(to_read + to_write)
                                              : ProbeCpu(to_read, to_write, threads));
  bandwidth = static_cast<double>(to_read + to_write) / us;
  return total / bandwidth;
}

absl::StatusOr<double> Machine::ProbeCpu(int64_t read, int64_t written, int threads) {
  if (memory_.size() < read + written) {
    memory_ = {};
    SMELT_ASSIGN_OR_RETURN(memory_, Tensor::Allocate(DType::kU8, {read + written}));
    std::memset(memory_.data, 1, memory_.size());  // Untouched pages would all be one page.
  }
  const absl::Span<std::byte> bytes(memory_.data, read + written);
  return FloorMicroseconds(bytes.first(read), bytes.last(written), threads, kProbeBudgetUs);
}

absl::StatusOr<double> Machine::OperationsPerMicrosecond(Device device, int threads) {
  double& rate = operation_rates_[threads];
  if (rate > 0) return rate;
  if (device == Device::kCuda) {
    SMELT_ASSIGN_OR_RETURN(const auto gpu, cuda::Gpu::Open(0));
    return gpu->PeakOperationsPerMicrosecond();
  }
  const int64_t elements = int64_t{1 << 15} * threads;
  SMELT_ASSIGN_OR_RETURN(const Graph graph, ArithmeticProbe(elements));
  SMELT_ASSIGN_OR_RETURN(const Compiled compiled, CompileGraph(graph, {.cpu = cpu_}));
  SMELT_ASSIGN_OR_RETURN(
      const auto workload,
      Workload::Make(compiled, {Tensor::Filled(DType::kF32, {elements}, 1.0)}, threads));
  SMELT_ASSIGN_OR_RETURN(const Times times, TimeRuns(workload->MakeSampler(), 3 * kProbeBudgetUs));
  return rate = static_cast<double>(elements * kChains * (kLinks + 1)) / times.median;
}

absl::StatusOr<double> Machine::ProductGigaflops(Device device, int threads) {
  double& rate = product_rates_[threads];
  if (rate > 0) return rate;
  if (device == Device::kCuda) {
    SMELT_ASSIGN_OR_RETURN(const double operations, OperationsPerMicrosecond(device, threads));
    return 2 * operations / 1e3;
  }
  SMELT_ASSIGN_OR_RETURN(rate,
                         PeakGigaflops("", DType::kF32, std::min(threads, DefaultThreadCount()),
                                       /*steps=*/2'000'000, /*rounds=*/40));
  return rate;
}

}  // namespace smelt::report
