#ifndef SMELT_RUNTIME_THREADS_FLOAT_MODE_H_
#define SMELT_RUNTIME_THREADS_FLOAT_MODE_H_

#include <xmmintrin.h>

namespace smelt {

// While it lives, this thread rounds to nearest, keeps denormals and traps nothing. Afterwards the
// mode and the exception flags are as they were.
class DefaultFloatMode {
 public:
  // Writing the register costs more than reading it, so it is written only if it must change.
  DefaultFloatMode() : saved_(_mm_getcsr()) {
    if ((saved_ & ~kExceptionFlags) != kDefault) _mm_setcsr(kDefault);
  }
  ~DefaultFloatMode() {
    if (_mm_getcsr() != saved_) _mm_setcsr(saved_);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

 private:
  static constexpr unsigned kDefault = _MM_MASK_MASK;
  static constexpr unsigned kExceptionFlags = _MM_EXCEPT_MASK;

  unsigned saved_;
};

}  // namespace smelt

#endif  // SMELT_RUNTIME_THREADS_FLOAT_MODE_H_
