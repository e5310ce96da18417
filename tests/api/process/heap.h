// This program replaces malloc, and with it operator new, for every library in it.

#ifndef SMELT_TESTS_API_PROCESS_HEAP_H_
#define SMELT_TESTS_API_PROCESS_HEAP_H_

#include <atomic>
#include <cstdint>

namespace smelt {

inline std::atomic<int64_t> allocations = 0;
// The allocation with this number fails.
inline std::atomic<int64_t> failing_allocation = -1;

}  // namespace smelt

#endif  // SMELT_TESTS_API_PROCESS_HEAP_H_
