#ifndef SMELT_FRONTENDS_DATA_NAMED_ARRAY_H_
#define SMELT_FRONTENDS_DATA_NAMED_ARRAY_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "ir/types/tensor.h"

namespace smelt {

struct NamedArray {
  std::string name;
  Tensor tensor;
};

// Whether to read the array of this name. One that is not wanted may be of any dtype.
using IsWanted = absl::FunctionRef<bool(const std::string& name)>;

}  // namespace smelt

#endif  // SMELT_FRONTENDS_DATA_NAMED_ARRAY_H_
