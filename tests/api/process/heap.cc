#include "tests/api/process/heap.h"

#include <cerrno>
#include <cstddef>

namespace {

bool MayAllocate() {
  if (smelt::allocations++ != smelt::failing_allocation) return true;
  errno = ENOMEM;
  return false;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

void* __libc_malloc(size_t bytes);
void* __libc_calloc(size_t count, size_t bytes);
void* __libc_realloc(void* block, size_t bytes);
void* __libc_memalign(size_t alignment, size_t bytes);

void* malloc(size_t bytes) noexcept { return MayAllocate() ? __libc_malloc(bytes) : nullptr; }
void* calloc(size_t count, size_t bytes) noexcept {
  return MayAllocate() ? __libc_calloc(count, bytes) : nullptr;
}
void* realloc(void* block, size_t bytes) noexcept {
  return MayAllocate() ? __libc_realloc(block, bytes) : nullptr;
}
void* aligned_alloc(size_t alignment, size_t bytes) noexcept {
  return MayAllocate() ? __libc_memalign(alignment, bytes) : nullptr;
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
