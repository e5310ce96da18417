// Works out small tensors while a model is imported, because ONNX computes shapes and axes as data.

#ifndef SMELT_FRONTENDS_ONNX_KNOWN_VALUES_H_
#define SMELT_FRONTENDS_ONNX_KNOWN_VALUES_H_

#include <optional>
#include <variant>
#include <vector>

#include "absl/types/span.h"
#include "ir/graph.h"

namespace smelt::onnx_import {

// A number, or a whole number that depends on the symbols.
using KnownElement = std::variant<Scalar, Dim>;
// In row-major order.
using KnownValue = std::optional<std::vector<KnownElement>>;

// The elements of node `id`, if it is small and they follow from `known`: those of earlier nodes.
KnownValue WorkOut(const Graph& graph, NodeId id, absl::Span<const KnownValue> known);

// Nothing unless it is a whole number.
std::optional<Dim> AsDim(const KnownElement& element);

}  // namespace smelt::onnx_import

#endif  // SMELT_FRONTENDS_ONNX_KNOWN_VALUES_H_
