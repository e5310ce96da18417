// LLVM aborts when memory runs out. These make that a std::bad_alloc, like anywhere else.

#ifndef SMELT_COMPILER_JIT_OUT_OF_MEMORY_H_
#define SMELT_COMPILER_JIT_OUT_OF_MEMORY_H_

#include <exception>
#include <memory>
#include <utility>

namespace smelt {

// Call it before any other use of LLVM. The copy of LLVM is smelt's own, so no host is affected.
void MakeLlvmThrowWhenOutOfMemory();

// Owns an object of LLVM's, and leaks it if an exception passes. LLVM is built without exceptions,
// so one leaves its objects half changed, and their destructors could crash.
template <typename T>
class LeakedOnThrow {
 public:
  explicit LeakedOnThrow(std::unique_ptr<T> object) : object_(object.release()) {}
  LeakedOnThrow(const LeakedOnThrow&) = delete;
  LeakedOnThrow& operator=(const LeakedOnThrow&) = delete;
  ~LeakedOnThrow() {
    if (std::uncaught_exceptions() == exceptions_) delete object_;
  }

  T& operator*() const { return *object_; }
  T* operator->() const { return object_; }

 private:
  T* object_;
  int exceptions_ = std::uncaught_exceptions();
};

template <typename T, typename... Arguments>
LeakedOnThrow<T> MakeLeakedOnThrow(Arguments&&... arguments) {
  return LeakedOnThrow<T>(std::make_unique<T>(std::forward<Arguments>(arguments)...));
}

}  // namespace smelt

#endif  // SMELT_COMPILER_JIT_OUT_OF_MEMORY_H_
