#ifndef SMELT_TOOLS_CLI_TENSOR_TEXT_H_
#define SMELT_TOOLS_CLI_TENSOR_TEXT_H_

#include <iosfwd>

#include "ir/types/tensor.h"

namespace smelt::cli {

// Lays the elements out as NumPy's `print` does. Of more than 1000, it shows only the first and
// last three along each axis.
void PrintTensor(const TensorView& tensor, std::ostream& out);

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_TENSOR_TEXT_H_
