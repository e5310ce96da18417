#include "frontends/python/binding/spare_blocks.h"

#include <algorithm>
#include <utility>

namespace smelt::python {
namespace {

// glibc's malloc keeps smaller blocks itself.
constexpr size_t kLeastSpareBytes = size_t{32} << 20;
// They are held, not offered with MADV_FREE: that takes a third as long as filling them.
constexpr size_t kMostSpareBytes = size_t{512} << 20;

}  // namespace

void* SpareBlocks::Take(size_t bytes) {
  if (bytes < kLeastSpareBytes) return nullptr;
  bool recurs = false;
  for (Dropped& block : dropped_) {
    if (block.bytes != bytes) continue;
    recurs = block.recurs = true;
    if (block.memory != nullptr) return std::exchange(block.memory, nullptr);
  }
  if (recurs) return nullptr;
  for (Block& block : dropped_) FreeMemoryOf(block);
  return nullptr;
}

void SpareBlocks::Drop(const Block& block) {
  if (block.bytes < kLeastSpareBytes || block.bytes > kMostSpareBytes) return free_(block);
  const bool recurs = std::ranges::any_of(
      dropped_, [&](const Dropped& other) { return other.recurs && other.bytes == block.bytes; });
  FreeMemoryOf(dropped_.back());
  std::shift_right(dropped_.begin(), dropped_.end(), 1);
  dropped_.front() = {block, recurs};
  if (!recurs) FreeMemoryOf(dropped_.front());
  size_t kept = 0;
  for (Block& spare : dropped_) {
    kept += spare.memory != nullptr ? spare.bytes : 0;
    if (kept > kMostSpareBytes) FreeMemoryOf(spare);
  }
}

void SpareBlocks::Clear() {
  for (Block& block : dropped_) FreeMemoryOf(block);
  dropped_ = {};
}

void SpareBlocks::FreeMemoryOf(Block& block) const {
  if (block.memory != nullptr) free_(block);
  block.memory = nullptr;
}

}  // namespace smelt::python
