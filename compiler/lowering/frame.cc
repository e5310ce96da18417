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
  return size.is_constant() ? builder_.Index(*size.constant())
                            : builder_.Size(FindOrAppend(phase_.sizes, size));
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

Dim InCacheLines(const Dim& bytes) { return CeilDiv(bytes, kCacheLine) * kCacheLine; }

}  // namespace smelt
