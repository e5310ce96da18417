#ifndef SMELT_COMPILER_PACKER_H_
#define SMELT_COMPILER_PACKER_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "compiler/tree/pattern_buffers.h"
#include "ir/types/hash_tables.h"
#include "ir/types/limits.h"
#include "runtime/plan.h"

namespace smelt {

// Rearranges a plan's constants to suit the schedules that read them.
class Packer {
 public:
  Packer(Plan& plan, const Limits& limits)
      : plan_(plan), allowance_(limits, &Limits::constant_bytes) {}

  // Gives the buffer of the packed copy. Both are positions in Plan::buffers.
  absl::StatusOr<int> Pack(const Packing& packing);

  // Empties the constants that no call reads.
  absl::Status Finish() &&;

 private:
  Plan& plan_;
  Allowance allowance_;
  HashMap<Packing, int> packed_;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_PACKER_H_
