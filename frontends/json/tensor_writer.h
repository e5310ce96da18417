#ifndef SMELT_FRONTENDS_JSON_TENSOR_WRITER_H_
#define SMELT_FRONTENDS_JSON_TENSOR_WRITER_H_

#include <iosfwd>
#include <string>

#include "ir/types/tensor.h"

namespace smelt {

// JSON text that reads back as the same bits, but for a NaN's sign and payload.
std::string ElementJson(const Scalar& value, DType dtype);

// A number, or an expression in a string.
std::string DimJson(const Dim& dim);
std::string ShapeJson(const Shape& shape);

// The two members of an object, without its braces: "dtype": "f32", "shape": ["n", 3].
std::string TypeMembersJson(const TensorType& type);

// Every element, as nested lists. Stops early if the stream fails.
void WriteTensorValue(const TensorView& tensor, std::ostream& out);

// {"dtype", "shape", "value"}.
void WriteTensor(const TensorView& tensor, std::ostream& out);

}  // namespace smelt

#endif  // SMELT_FRONTENDS_JSON_TENSOR_WRITER_H_
