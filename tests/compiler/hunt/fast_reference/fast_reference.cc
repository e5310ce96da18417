#include "tests/compiler/hunt/fast_reference/fast_reference.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include "absl/strings/str_cat.h"
#include "ir/interpreter/cursor.h"
#include "ir/interpreter/evaluate.h"
#include "ir/interpreter/in_order.h"
#include "ir/interpreter/interpreter.h"
#include "ir/shapes/ordering.h"
#include "ir/tolerance/dense.h"
#include "tests/compiler/hunt/fast_reference/ops.h"

namespace smelt {
namespace fast {
namespace {

// The interpreter moves elements quickly enough, and radii move in the same way.
absl::StatusOr<Reference> Moved(const Graph& graph, Node node,
                                const std::vector<Reference>& operands,
                                const SymbolValues& symbols) {
  std::vector<Tensor> values;
  std::vector<Tensor> radii;
  for (int i = 0; i < std::ssize(operands); ++i) {
    values.push_back(operands[i].value);
    radii.push_back(RoleOf(node.op, i) == OperandRole::kIndices ? operands[i].value
                                                                : operands[i].radius);
  }
  if (node.op == ScatterKind::kAdd) {
    // It adds in order, in f64, and then rounds.
    const Tensor updates = Dense(values[0]);
    radii[0] = Tensor::CopyOf(radii[0]).value();
    const auto count =
        static_cast<double>(updates.shape[node.attributes.Get<int64_t>(Attr::kAxis)]);
    const Rounding wide(DType::kF64);
    const Rounding own(node.type.dtype);
    for (int64_t i = 0, size = updates.size(); i < size; ++i) {
      double& radius = Elements(radii[0])[i];
      const double magnitude = std::abs(Elements(updates)[i]) + radius;
      radius += wide.Ulps(count, magnitude) + own.Ulps(1, magnitude);
    }
  }
  node.type.dtype = DType::kF64;
  SMELT_ASSIGN_OR_RETURN(Tensor value, EvaluateNode(graph, node, values, symbols));
  if (node.op.kind() == OpKind::kScatter) node.op = ScatterKind::kAdd;
  if (node.attributes.Has(Attr::kFill)) node.attributes.Set(Attr::kFill, Scalar(0.0));
  SMELT_ASSIGN_OR_RETURN(Tensor radius, EvaluateNode(graph, node, radii, symbols));
  return Reference{std::move(value), std::move(radius)};
}

Reference Broadcast(const Reference& reference, const Extents& shape) {
  return {BroadcastView(reference.value, shape), BroadcastView(reference.radius, shape)};
}

}  // namespace
}  // namespace fast

absl::StatusOr<std::vector<Reference>> FastReferences(const Graph& graph,
                                                      absl::Span<const TensorView> inputs) {
  SymbolValues symbols;
  SMELT_RETURN_IF_ERROR(symbols.Bind(SignatureOf(graph), inputs));
  SMELT_ASSIGN_OR_RETURN(const Graph primitives, ToPrimitives(graph));
  Graph joined = primitives;
  const std::vector<bool> has_factors = fast::JoinProductsToSums(joined);
  const auto evaluate = [&](NodeId id,
                            const std::vector<Reference>& operands) -> absl::StatusOr<Reference> {
    const Node& node = primitives[id];
    SMELT_ASSIGN_OR_RETURN(const Extents shape, symbols.Evaluate(node.type.shape));
    if (has_factors[id]) {
      SMELT_ASSIGN_OR_RETURN(const Extents all,
                             symbols.Evaluate(primitives[node.operands[0]].type.shape));
      return fast::SumOfProducts(node, fast::Broadcast(operands[0], all),
                                 fast::Broadcast(operands[1], all), shape);
    }
    if (node.op.kind() == OpKind::kElementwise) return fast::Elementwise(node, operands, shape);
    if (node.op.kind() == OpKind::kReduce) return fast::Reduce(node, operands, shape);
    if (node.op.kind() == OpKind::kScan) return fast::Scan(node, operands[0]);
    if (node.op.kind() == OpKind::kSort) {
      SMELT_ASSIGN_OR_RETURN(const int64_t start, symbols.Evaluate(FirstPlace(node.attributes)));
      return fast::Sort(node, operands[0], start, shape);
    }
    if (operands.empty() || node.op == OpKind::kDim) {
      SMELT_ASSIGN_OR_RETURN(const Tensor value, EvaluateNode(primitives, node, {}, symbols));
      return fast::Exact(value);
    }
    if (node.op == OpKind::kReshape) {
      if (const auto value = fast::WithUnitAxes(operands[0].value, shape))
        return Reference{*value, *fast::WithUnitAxes(operands[0].radius, shape)};
    }
    return fast::Moved(primitives, node, operands, symbols);
  };
  std::vector<Reference> references(joined.size());
  for (size_t i = 0; i < inputs.size(); ++i)
    references[joined.inputs[i].node] = fast::Exact({inputs[i]});
  SMELT_RETURN_IF_ERROR(EvaluateInOrder(joined, references, evaluate));
  std::vector<Reference> outputs;
  for (const GraphOutput& output : joined.outputs) {
    const Reference& reference = references[output.node];
    outputs.push_back({fast::Dense(reference.value), fast::Dense(reference.radius)});
  }
  return outputs;
}

std::string FindFastMismatch(const Reference& expected, const TensorView& actual) {
  if (actual.shape != expected.value.shape)
    return absl::StrCat(ToString(actual.type()), " has the wrong shape");
  const Tensor found = fast::Dense({actual});
  for (int64_t i = 0, size = found.size(); i < size; ++i) {
    const double value = fast::Elements(expected.value)[i];
    const double radius = fast::Elements(expected.radius)[i];
    const double element = fast::Elements(found)[i];
    if (std::abs(element - value) <= radius || radius == kUnknown || element == value ||
        (std::isnan(element) && std::isnan(value)))
      continue;
    return absl::StrCat("element ", IndexText(actual.shape, i), " of ", ToString(actual.type()),
                        " is ", ToString(element, DType::kF64), "; it should be within ", radius,
                        " of ", ToString(value, DType::kF64));
  }
  return "";
}

bool IsTight(const Reference& reference) {
  const std::span<const double> values(fast::Elements(reference.value), reference.value.size());
  double squares = 0;
  for (const double value : values) squares += std::isfinite(value) ? value * value : 0;
  const double typical = std::sqrt(squares / static_cast<double>(values.size()));
  const std::span<const double> radii(fast::Elements(reference.radius), values.size());
  return 2 * std::ranges::count_if(radii,
                                   [&](double radius) { return radius <= 0.01 * typical; }) >=
         std::ssize(radii);
}

}  // namespace smelt
