#include "runtime/equal_constants.h"

#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include "runtime/compiled_file/checksum.h"

namespace smelt {
namespace {

constexpr size_t kLeastComparedBytes = 1 << 16;

struct KnownConstants {
  std::mutex mutex;
  // By checksum and size.
  std::map<std::pair<uint64_t, size_t>, std::weak_ptr<void>> memory;
  size_t size_after_sweep = 0;
};

}  // namespace

Tensor ShareIfEqual(Tensor dense) {
  const size_t bytes = dense.size() * ByteSize(dense.dtype);
  if (bytes < kLeastComparedBytes) return dense;
  const std::pair key(Checksum({reinterpret_cast<const char*>(dense.data), bytes}), bytes);
  // It is never destroyed, because a host's threads may still be compiling at exit.
  static auto* const kKnown = new KnownConstants();
  // Sharing is not worth a wait, which after a fork might never end.
  std::unique_lock lock(kKnown->mutex, std::try_to_lock);
  if (!lock) return dense;
  if (kKnown->memory.size() > 2 * kKnown->size_after_sweep) {
    std::erase_if(kKnown->memory, [](const auto& entry) { return entry.second.expired(); });
    kKnown->size_after_sweep = kKnown->memory.size();
  }
  std::shared_ptr<void> earlier = kKnown->memory[key].lock();
  if (earlier == nullptr) kKnown->memory[key] = std::shared_ptr<void>(dense.owner, dense.data);
  lock.unlock();
  if (earlier != nullptr && std::memcmp(earlier.get(), dense.data, bytes) == 0) {
    dense.data = static_cast<std::byte*>(earlier.get());
    dense.owner = std::move(earlier);
  }
  return dense;
}

}  // namespace smelt
