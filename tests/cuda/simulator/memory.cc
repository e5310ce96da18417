#include "tests/cuda/simulator/memory.h"

#include <cstring>
#include <new>

#include "tests/cuda/simulator/ptx.h"

namespace smelt::simulator {
namespace {

constexpr uint64_t kStampsPerRound = 2048;
// In place of a thread's number.
constexpr uint64_t kSeveralThreads = kStampsPerRound - 1;

uint64_t Stamp(const Clock& clock) { return (clock.round * kStampsPerRound) + clock.thread; }

bool MayRace(uint64_t earlier, const Clock& clock) {
  const uint64_t round = earlier / kStampsPerRound;
  if (round < clock.first_round_of_launch) return false;
  return round < clock.first_round_of_block || (round == clock.round && earlier != Stamp(clock));
}

}  // namespace

Region::Region(size_t size)
    : bytes_(size, 0x7b),
      is_written_(size),
      history_(static_cast<History*>(std::calloc(size + 1, sizeof(History))), std::free) {
  if (history_ == nullptr) throw std::bad_alloc();
}

void Region::Check(uint64_t offset, size_t size, size_t alignment) const {
  if (offset > bytes_.size() || size > bytes_.size() - offset) throw Fault("out of bounds");
  if (offset % alignment != 0) throw Fault("misaligned");
}

void Region::Read(uint64_t offset, void* to, size_t size, const Clock& clock) {
  Check(offset, size, size);
  for (uint64_t byte = offset; byte < offset + size; ++byte) {
    History& history = history_[byte];
    if (is_written_[byte] == 0) throw Fault("a read of what nothing wrote");
    if (MayRace(history.writer, clock)) throw Fault("a read that races with a write");
    history.reader =
        MayRace(history.reader, clock) ? history.reader | kSeveralThreads : Stamp(clock);
  }
  std::memcpy(to, &bytes_[offset], size);
}

void Region::Write(uint64_t offset, const void* from, size_t size, const Clock& clock) {
  Check(offset, size, size);
  for (uint64_t byte = offset; byte < offset + size; ++byte) {
    History& history = history_[byte];
    if (MayRace(history.writer, clock)) throw Fault("a write that races with a write");
    if (MayRace(history.reader, clock)) throw Fault("a write that races with a read");
    history.writer = Stamp(clock);
  }
  std::memcpy(Claim(offset, size), from, size);
}

uint8_t* Region::Claim(uint64_t offset, size_t size) {
  Check(offset, size, 1);
  std::memset(is_written_.data() + offset, 1, size);
  return bytes_.data() + offset;
}

uint64_t GlobalMemory::Allocate(size_t size, int gpu) {
  // The driver promises an alignment of 256 bytes, and no more.
  constexpr uint64_t kAlignment = 256;
  constexpr uint64_t kGap = uint64_t{1} << 36;
  const uint64_t address = next_ + kAlignment;
  allocations_.emplace(address, Allocation{address, gpu, Region(size)});
  next_ += kGap;
  return address;
}

GlobalMemory::Allocation* GlobalMemory::Find(uint64_t address) {
  auto found = allocations_.upper_bound(address);
  if (found == allocations_.begin()) return nullptr;
  Allocation& allocation = (--found)->second;
  return address - allocation.address < allocation.region.size() ? &allocation : nullptr;
}

}  // namespace smelt::simulator
