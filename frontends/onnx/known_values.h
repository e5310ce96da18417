// Works out small tensors while a model is imported, because ONNX computes shapes and axes as data.

#ifndef SMELT_FRONTENDS_ONNX_KNOWN_VALUES_H_
#define SMELT_FRONTENDS_ONNX_KNOWN_VALUES_H_

#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "absl/types/span.h"
#include "ir/graph.h"
#include "ir/types/real_dim.h"

namespace smelt::onnx_import {

// A float that depends on the symbols, and need not be whole.
struct KnownReal {
  RealDim value;
  // A dividend and a positive divisor whose quotient lies between the same whole numbers, if there
  // are such. More can be proved of those.
  std::optional<std::pair<Dim, Dim>> fraction;
};

// A Dim is a whole number, in any dtype.
using KnownElement = std::variant<Scalar, Dim, KnownReal>;
// In row-major order.
using KnownValue = std::optional<std::vector<KnownElement>>;

// The elements of node `id`, if it is small and they follow from `known`: those of earlier nodes.
KnownValue WorkOut(const Graph& graph, NodeId id, absl::Span<const KnownValue> known);

// Nothing unless it is a whole number.
std::optional<Dim> AsDim(const KnownElement& element);

}  // namespace smelt::onnx_import

#endif  // SMELT_FRONTENDS_ONNX_KNOWN_VALUES_H_
