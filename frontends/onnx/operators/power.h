#ifndef SMELT_FRONTENDS_ONNX_OPERATORS_POWER_H_
#define SMELT_FRONTENDS_ONNX_OPERATORS_POWER_H_

#include "frontends/onnx/emitter.h"

namespace smelt::onnx_import {

// ONNX's Pow: the exponent has a dtype of its own, and the result has that of the base. It is one
// `pow` in a common dtype, unless some value of the operands would make that wrong.
NodeRef Power(const Emitter& emitter, NodeRef base, NodeRef exponent);

}  // namespace smelt::onnx_import

#endif  // SMELT_FRONTENDS_ONNX_OPERATORS_POWER_H_
