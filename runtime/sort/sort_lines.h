#ifndef SMELT_RUNTIME_SORT_SORT_LINES_H_
#define SMELT_RUNTIME_SORT_SORT_LINES_H_

#include <cstdint>

#include "absl/types/span.h"
#include "ir/types/dtype.h"
#include "runtime/plan.h"

namespace smelt {

// The arguments of kSortRoutine. Compiled files hold them in this order. A unit is one line, and
// the lines of its operand and of its result lie one after another.
enum SortBuffer : uint8_t { kSortOperand, kSortResult, kSortKeys, kSortBufferCount };
enum SortSize : uint8_t {
  kSortCount,  // The elements of a line.
  kSortStart,  // The first place to give, and their number.
  kSortLength,
  kSortKeyStride,  // The bytes of kSortKeys for each line. If it is 0, the keys lie in scratch.
  kSortDType,
  kSortFlags,
  kSortSizeCount,
};
enum SortFlag : uint8_t { kDescending = 1, kNanFirst = 2, kLastFirst = 4, kGivesIndices = 8 };

// For each element.
constexpr int SortKeyBytes(DType dtype, bool gives_indices) {
  return gives_indices || ByteSize(dtype) == 8 ? 8 : 4;
}

// The routine for each set of instructions that this CPU has, fastest first. All give the same
// bits.
absl::Span<const KernelFunction> SortRoutines();

}  // namespace smelt

#endif  // SMELT_RUNTIME_SORT_SORT_LINES_H_
