#include "compiler/lowering/frame.h"

#include <algorithm>
#include <utility>

#include "ir/types/tensor.h"

namespace smelt {
namespace {

template <typename T>
int FindOrAppend(std::vector<T>& list, const T& item) {
  const auto position = std::ranges::find(list, item) - list.begin();
  if (position == std::ssize(list)) list.push_back(item);
  return static_cast<int>(position);
}

}  // namespace

loops::Value Frame::Size(const Dim& size) {
  if (size.is_constant()) return builder_.Index(*size.constant());
  // A GPU's wide accesses must be seen to be aligned.
  int factor = target().device == Device::kCuda ? kGpuAlignment : 1;
  while (factor > 1 && !IsMultiple(size, factor)) factor /= 2;
  if (factor == 1) return builder_.Size(FindOrAppend(phase_.sizes, size));
  return builder_.Size(FindOrAppend(phase_.sizes, size / factor)) * factor;
}

int Frame::Buffer(int buffer) { return FindOrAppend(phase_.buffers, buffer); }

Dim Frame::ReserveScratch(const Dim& bytes) {
  return std::exchange(phase_.scratch_bytes, phase_.scratch_bytes + InCacheLines(bytes));
}

LoweredPhase Frame::Finish(Dim units, Dim cycles) && {
  phase_.units = std::move(units);
  phase_.cycles = std::move(cycles);
  return {std::move(phase_), std::move(builder_).Finish()};
}

LoweredPhase Frame::FinishForBlocks(Dim blocks, int threads) && {
  phase_.block_threads = threads;
  builder_.Append({loops::Opcode::kLaunch,
                   {},
                   {},
                   {threads, std::ssize(phase_.buffers), std::ssize(phase_.sizes)}});
  return std::move(*this).Finish(std::move(blocks), 0);
}

Dim InCacheLines(const Dim& bytes) { return CeilDiv(bytes, kCacheLine) * kCacheLine; }

}  // namespace smelt
