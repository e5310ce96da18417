// Sorts long lines of 1- and 2-byte elements by counting each key.

#ifndef SMELT_RUNTIME_SORT_COUNTED_LINES_H_
#define SMELT_RUNTIME_SORT_COUNTED_LINES_H_

#include <cstddef>
#include <cstdint>

namespace smelt {

// `sizes` are those of kSortRoutine, and `memory` is that of the line's keys. It returns false, and
// does nothing, where counting would not pay.
bool SortByCounting(const int64_t* sizes, const std::byte* line, std::byte* memory,
                    std::byte* result);

}  // namespace smelt

#endif  // SMELT_RUNTIME_SORT_COUNTED_LINES_H_
