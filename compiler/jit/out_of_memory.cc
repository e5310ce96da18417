#include "compiler/jit/out_of_memory.h"

#include <mutex>
#include <new>

#include "llvm/Support/ErrorHandling.h"

namespace smelt {

void MakeLlvmThrowWhenOutOfMemory() {
  static std::once_flag installed;
  std::call_once(installed, [] {
    llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { throw std::bad_alloc(); });
  });
}

}  // namespace smelt
