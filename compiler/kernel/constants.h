#ifndef SMELT_COMPILER_KERNEL_CONSTANTS_H_
#define SMELT_COMPILER_KERNEL_CONSTANTS_H_

#include <cstdint>
#include <tuple>
#include <vector>

#include "absl/status/status.h"
#include "ir/types/hash_tables.h"
#include "runtime/plan.h"

namespace smelt {

// Rearranges a plan's constants to suit the schedules that read them.
class Constants {
 public:
  explicit Constants(Plan& plan) : plan_(plan) {}

  bool Holds(int buffer) const { return plan_.buffers[buffer].kind == Buffer::Kind::kConstant; }

  // A new buffer with the elements that `shape` and `strides` reach from `offset`. Their first axis
  // is cut into panels of `width`, and within a panel it is the innermost. The last panel is
  // padded.
  int Pack(int buffer, int64_t offset, const Extents& shape, const Extents& strides, int64_t width);

  // Empties the constants that no call reads. Reports whether every Pack got its memory.
  absl::Status Finish() &&;

 private:
  Plan& plan_;
  HashMap<std::tuple<int, int64_t, Extents, Extents, int64_t>, int> packed_;
  absl::Status status_;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_KERNEL_CONSTANTS_H_
