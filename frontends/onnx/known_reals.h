#ifndef SMELT_FRONTENDS_ONNX_KNOWN_REALS_H_
#define SMELT_FRONTENDS_ONNX_KNOWN_REALS_H_

#include "frontends/onnx/known_values.h"

namespace smelt::onnx_import {

// An elementwise node's result where symbols meet fractions. `operands` is the first one's dtype.
std::optional<KnownElement> ApplyToReals(const Node& node, absl::Span<const KnownElement> elements,
                                         DType operands);

}  // namespace smelt::onnx_import

#endif  // SMELT_FRONTENDS_ONNX_KNOWN_REALS_H_
