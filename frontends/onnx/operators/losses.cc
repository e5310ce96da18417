#include <string>

#include "frontends/onnx/operators/operators.h"
#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"
#include "ir/types/status.h"

namespace smelt::onnx_import {
namespace {

using namespace formula;  // NOLINT(google-build-using-namespace): these files are formulae.
using enum ElementOp;

absl::StatusOr<NodeRef> Loss(Call& call, NodeRef log_probabilities) {
  const NodeRef given = CastTo(call.input(1), DType::kI64);
  if (log_probabilities.rank() < 2 || given.rank() + 1 != log_probabilities.rank())
    return UserError("the labels must have the axes of ", ToString(call.input(0).node().type),
                     " but the second; found ", ToString(given.node().type));
  std::optional<NodeRef> counts;
  if (const auto* ignored = call.Find("ignore_index", onnx::AttributeProto::INT))
    counts = Apply(kNe, given, Constant(call.emitter(), DType::kI64, ignored->i()));
  const NodeRef labels = Where(counts, given, 0);
  const NodeRef picked =
      Reshape(TakeAlongAxis(log_probabilities, Unsqueeze(labels, {1}), 1), labels.shape());
  const std::optional<NodeRef> by_class = call.optional_input(2);
  const NodeRef weights =
      by_class ? Take(Widen(*by_class), labels, 0) : BroadcastTo(Number(picked, 1), labels.shape());
  NodeRef loss = Where(counts, -picked * weights, 0);

  const std::string reduction = call.Word("reduction", {"mean", "sum", "none"});
  if (reduction != "none") loss = call.emitter().Add(ReduceKind::kSum, {loss});
  if (reduction == "mean")
    loss = loss / call.emitter().Add(ReduceKind::kSum, {Where(counts, weights, 0)});
  return CastTo(loss, call.input(0).dtype());
}

Outputs NegativeLogLikelihoodLoss(Call& call) {
  SMELT_ASSIGN_OR_RETURN(const NodeRef loss, Loss(call, Widen(call.input(0))));
  return One(loss);
}

Outputs SoftmaxCrossEntropyLoss(Call& call) {
  const NodeRef logarithms = call.emitter().Add(Composite::kLogSoftmax, {Widen(call.input(0))},
                                                {{Attr::kAxis, int64_t{1}}});
  SMELT_ASSIGN_OR_RETURN(const NodeRef loss, Loss(call, logarithms));
  return NodeRefs{loss, CastTo(logarithms, call.input(0).dtype())};
}

}  // namespace

std::vector<Operator> LossOperators() {
  return {
      {"NegativeLogLikelihoodLoss", 2, 3, NegativeLogLikelihoodLoss},
      {"SoftmaxCrossEntropyLoss", 2, 3, SoftmaxCrossEntropyLoss},
  };
}

}  // namespace smelt::onnx_import
