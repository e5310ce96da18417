#ifndef SMELT_COMPILER_LOWERING_REGION_H_
#define SMELT_COMPILER_LOWERING_REGION_H_

#include <optional>

#include "compiler/loops/function.h"
#include "ir/types/dim.h"

namespace smelt {

// The memory that an access is meant to stay in. The access counts its offset from the start.
struct Region {
  // A position in Plan::buffers, or loops::kScratch.
  int buffer = loops::kScratch;
  Dim start;
  // Absent if it is all of a buffer.
  std::optional<Dim> bytes;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_LOWERING_REGION_H_
