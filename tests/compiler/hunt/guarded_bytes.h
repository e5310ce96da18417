#ifndef SMELT_TESTS_COMPILER_HUNT_GUARDED_BYTES_H_
#define SMELT_TESTS_COMPILER_HUNT_GUARDED_BYTES_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/types/span.h"

namespace smelt {

// Which end of a buffer touches a guard page. Only one can, unless its size is whole pages.
enum class Edge : uint8_t { kStart, kEnd };

// Bytes of rubbish between pages that no access may touch. Copies share them.
class GuardedBytes {
 public:
  // `gap` more bytes lie between them and the guard at their `edge`.
  GuardedBytes(int64_t size, Edge edge, int64_t gap = 0);

  absl::Span<std::byte> bytes() const { return bytes_; }
  // All that lies between the guards.
  absl::Span<std::byte> pages() const { return pages_; }
  const std::shared_ptr<void>& owner() const { return mapping_; }

  // Whether the rest of the pages still holds its rubbish.
  bool FencesStand() const;

 private:
  std::shared_ptr<void> mapping_;
  absl::Span<std::byte> pages_;
  absl::Span<std::byte> bytes_;
};

}  // namespace smelt

#endif  // SMELT_TESTS_COMPILER_HUNT_GUARDED_BYTES_H_
