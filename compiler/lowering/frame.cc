#include "compiler/lowering/frame.h"

#include <algorithm>
#include <utility>

#include "compiler/lowering/access_checks.h"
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

Region Frame::ReserveScratch(const Dim& bytes) {
  return {loops::kScratch,
          std::exchange(phase_.scratch_bytes, phase_.scratch_bytes + InCacheLines(bytes)), bytes};
}

loops::Value Frame::Load(loops::Type type, const Region& region, loops::Value offset, Mask mask) {
  if (target().is_checked) EmitAccessCheck(*this, AccessKind::kLoad, type, region, offset, mask);
  return builder_.Load(type, Number(region), offset + Size(region.start), mask);
}

void Frame::Store(const Region& region, loops::Value offset, loops::Value value, Mask mask) {
  if (target().is_checked)
    EmitAccessCheck(*this, AccessKind::kStore, value.type(), region, offset, mask);
  builder_.Store(Number(region), offset + Size(region.start), value, mask);
}

void Frame::UncachedStore(const Region& region, loops::Value offset, loops::Value value) {
  if (target().is_checked)
    EmitAccessCheck(*this, AccessKind::kStore, value.type(), region, offset, std::nullopt);
  builder_.UncachedStore(Number(region), offset + Size(region.start), value);
}

void Frame::Prefetch(const Region& region, loops::Value offset) {
  builder_.Prefetch(Number(region), offset + Size(region.start));
}

loops::Value Frame::Address(const Region& region) {
  return builder_.Address(Number(region)) + Size(region.start);
}

int Frame::Number(const Region& region) {
  return region.buffer == loops::kScratch ? loops::kScratch
                                          : FindOrAppend(phase_.buffers, region.buffer);
}

LoweredPhase Frame::Finish(Dim units, Dim cycles) && {
  phase_.units = std::move(units);
  phase_.cycles = std::move(cycles);
  return {std::move(phase_), std::move(builder_).Finish()};
}

LoweredPhase Frame::FinishForGpu(Dim units, int threads, int resident_blocks) && {
  phase_.block_threads = threads;
  builder_.Append(
      {loops::Opcode::kLaunch,
       {},
       {},
       {threads, std::ssize(phase_.buffers), std::ssize(phase_.sizes), resident_blocks}});
  return std::move(*this).Finish(std::move(units), 0);
}

Dim InCacheLines(const Dim& bytes) { return CeilDiv(bytes, kCacheLine) * kCacheLine; }

}  // namespace smelt
