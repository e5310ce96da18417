#ifndef SMELT_FRONTENDS_JSON_TENSOR_READER_H_
#define SMELT_FRONTENDS_JSON_TENSOR_READER_H_

#include <optional>

#include "absl/status/statusor.h"
#include "frontends/json/json.h"
#include "frontends/json/place.h"
#include "ir/types/tensor.h"

namespace smelt {

// Reads a tensor's `value`: nested lists, or one element that fills `shape` through zero strides.
// Without `shape`, the nesting gives it.
absl::StatusOr<Tensor> ReadTensorValue(const Json& value, DType dtype,
                                       const std::optional<Shape>& shape, const Place& place);

// Reads {"dtype", "shape", "value"} or the bare value. `declared` supplies what is left out; it is
// for the caller to check that the result agrees with it.
absl::StatusOr<Tensor> ReadInputTensor(const Json& json, const TensorType& declared,
                                       const Place& place);

}  // namespace smelt

#endif  // SMELT_FRONTENDS_JSON_TENSOR_READER_H_
