#include "tests/compiler/hunt/guarded_bytes.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <new>

#include "ir/types/checked_math.h"

namespace smelt {
namespace {

// Wide enough for an access that strays by many rows.
constexpr int64_t kGuardBytes = 4 << 20;
// Repeated, a large finite number in every dtype but bool.
constexpr std::byte kRubbish{0x7b};

}  // namespace

GuardedBytes::GuardedBytes(int64_t size, Edge edge, int64_t gap) {
  const int64_t room = CheckedRoundUp(size + (2 * gap), getpagesize()).value_or(0);
  const size_t whole = room + (2 * kGuardBytes);
  void* const start = mmap(nullptr, whole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  mapping_ = {start, [whole](void* mapped) { munmap(mapped, whole); }};
  pages_ = {static_cast<std::byte*>(start) + kGuardBytes, static_cast<size_t>(room)};
  // qemu refuses a length of 0.
  if (room > 0 && mprotect(pages_.data(), room, PROT_READ | PROT_WRITE) != 0)
    throw std::bad_alloc();
  madvise(pages_.data(), room, MADV_HUGEPAGE);
  std::ranges::fill(pages_, kRubbish);
  bytes_ = pages_.subspan(edge == Edge::kStart ? gap : room - gap - size, size);
}

bool GuardedBytes::FencesStand() const {
  const auto is_rubbish = [](std::byte one) { return one == kRubbish; };
  return std::all_of(pages_.begin(), bytes_.begin(), is_rubbish) &&
         std::all_of(bytes_.end(), pages_.end(), is_rubbish);
}

}  // namespace smelt
