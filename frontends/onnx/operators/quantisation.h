#ifndef SMELT_FRONTENDS_ONNX_OPERATORS_QUANTISATION_H_
#define SMELT_FRONTENDS_ONNX_OPERATORS_QUANTISATION_H_

#include <optional>

#include "frontends/onnx/call.h"

namespace smelt::onnx_import {

// Where both factors come from a DequantizeLinear of 8-bit integers, and their scales can wait
// until the end, these multiply the integers. Otherwise they give nothing.
std::optional<NodeRef> QuantisedMatmul(NodeRef a, NodeRef b);
// Without the bias.
absl::StatusOr<std::optional<NodeRef>> QuantisedConvolution(Call& call);

}  // namespace smelt::onnx_import

#endif  // SMELT_FRONTENDS_ONNX_OPERATORS_QUANTISATION_H_
