#ifndef SMELT_RUNTIME_THREADS_FLOAT_MODE_H_
#define SMELT_RUNTIME_THREADS_FLOAT_MODE_H_

#include "runtime/code/host.h"

namespace smelt {

// While it lives, this thread rounds to nearest, keeps denormals and traps nothing. Afterwards the
// mode and the exception flags are as they were.
class DefaultFloatMode {
 public:
  // Writing the register costs more than reading it, so it is written only if it must change.
  DefaultFloatMode() : saved_(ReadFloatState()) {
    if (saved_.mode != kDefaultFloatMode) WriteFloatState({kDefaultFloatMode, 0});
  }
  ~DefaultFloatMode() {
    const FloatState now = ReadFloatState();
    if (now.mode != saved_.mode || now.flags != saved_.flags) WriteFloatState(saved_);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

 private:
  FloatState saved_;
};

}  // namespace smelt

#endif  // SMELT_RUNTIME_THREADS_FLOAT_MODE_H_
