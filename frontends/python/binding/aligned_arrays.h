#ifndef SMELT_FRONTENDS_PYTHON_BINDING_ALIGNED_ARRAYS_H_
#define SMELT_FRONTENDS_PYTHON_BINDING_ALIGNED_ARRAYS_H_

#include <nanobind/nanobind.h>

namespace smelt::python {

// While it lives, the arrays that NumPy makes in this thread start on a cache line. They own their
// memory like any others.
class AlignedArrays {
 public:
  AlignedArrays();
  ~AlignedArrays();
  AlignedArrays(const AlignedArrays&) = delete;
  AlignedArrays& operator=(const AlignedArrays&) = delete;

 private:
  nanobind::object previous_;
};

// Frees the memory that dropped arrays have left for reuse. See spare_blocks.h.
void FreeSpareMemory();

}  // namespace smelt::python

#endif  // SMELT_FRONTENDS_PYTHON_BINDING_ALIGNED_ARRAYS_H_
