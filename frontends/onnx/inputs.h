#ifndef SMELT_FRONTENDS_ONNX_INPUTS_H_
#define SMELT_FRONTENDS_ONNX_INPUTS_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "ir/types/signature.h"
#include "onnx/onnx.pb.h"

namespace smelt::onnx_import {

// The graph's inputs, with a symbol for each `dim_param` and for each size that is left open.
absl::StatusOr<std::vector<Port>> ReadInputs(const onnx::GraphProto& graph,
                                             absl::FunctionRef<bool(const std::string&)> is_wanted);

}  // namespace smelt::onnx_import

#endif  // SMELT_FRONTENDS_ONNX_INPUTS_H_
