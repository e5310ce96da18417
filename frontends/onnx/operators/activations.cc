#include <string>

#include "frontends/onnx/operators/operators.h"
#include "ir/rewrite/formula.h"

namespace smelt::onnx_import {
namespace {

using namespace formula;  // NOLINT(google-build-using-namespace): these files are formulae.
using enum ElementOp;

// Computes in a full float, and rounds once.
template <NodeRef (*kFormula)(Call& call, NodeRef x)>
Outputs Rounded(Call& call) {
  return One(CastTo(kFormula(call, AsFullFloat(call.input(0))), call.input(0).dtype()));
}

NodeRef Ramp(NodeRef x, double slope, double offset) {
  return x.maker().Add(kClamp, {x * slope + offset},
                       {{Attr::kMin, Scalar(0.0)}, {Attr::kMax, Scalar(1.0)}});
}

NodeRef ExponentialBelowZero(NodeRef x, double alpha) {
  return Where(Apply(kLt, x, 0), Apply(kExpm1, x) * alpha, x);
}

NodeRef Erf(Call& /*call*/, NodeRef x) { return Apply(kErf, x); }
NodeRef Elu(Call& call, NodeRef x) { return ExponentialBelowZero(x, call.Float("alpha", 1)); }

NodeRef Selu(Call& call, NodeRef x) {
  return ExponentialBelowZero(x, call.Float("alpha", 1.67326319F)) *
         call.Float("gamma", 1.05070102F);
}

NodeRef HardSigmoid(Call& call, NodeRef x) {
  return Ramp(x, call.Float("alpha", 0.2F), call.Float("beta", 0.5F));
}
NodeRef HardSwish(Call& /*call*/, NodeRef x) { return x * Ramp(x, 1.0 / 6, 0.5); }
NodeRef Celu(Call& call, NodeRef x) {
  const double alpha = call.Float("alpha", 1);
  return Where(Apply(kLt, x, 0), Apply(kExpm1, Apply(kDiv, x, alpha)) * alpha, x);
}

NodeRef ThresholdedRelu(Call& call, NodeRef x) {
  return Where(Apply(kGt, x, call.Float("alpha", 1)), x, 0);
}

NodeRef Shrink(Call& call, NodeRef x) {
  const double bias = call.Float("bias", 0);
  const double lambda = call.Float("lambd", 0.5F);
  const NodeRef above = Where(Apply(kGt, x, lambda), x - bias, 0);
  const NodeRef is_below = Apply(kLt, x, -lambda);
  return Where(is_below, x + bias, above);
}

NodeRef Softsign(Call& /*call*/, NodeRef x) { return x / (Apply(kAbs, x) + 1); }
NodeRef Mish(Call& /*call*/, NodeRef x) { return x * Apply(kTanh, Apply(kSoftplus, x)); }
NodeRef Swish(Call& call, NodeRef x) { return x * Apply(kSigmoid, x * call.Float("alpha", 1)); }

Outputs LeakyRelu(Call& call) {
  return One(call.emitter().Add(kLeakyRelu, call.inputs(),
                                {{Attr::kAlpha, Scalar(call.Float("alpha", 0.01F))}}));
}

Outputs PRelu(Call& call) {
  const NodeRef x = call.input(0);
  return One(Where(Apply(kLt, x, 0), x * Spread(call.emitter(), call.input(1), x.shape()), x));
}

Outputs Dropout(Call& call) {
  call.Ignore(call.opset() < 12 ? "ratio" : "seed");
  const auto is_zero = [&](int position, bool by_default) -> absl::StatusOr<bool> {
    const std::optional<NodeRef> given = call.optional_input(position);
    if (!given) return by_default;
    SMELT_ASSIGN_OR_RETURN(const Scalar value, call.Number(*given));
    return ToDouble(value) == 0;
  };
  absl::StatusOr<bool> keeps_all = is_zero(2, true);
  if (!keeps_all.value_or(true)) keeps_all = is_zero(1, false);
  SMELT_RETURN_IF_ERROR(keeps_all.status());
  if (!*keeps_all)
    return absl::UnimplementedError("its training mode is not supported, since that is random");
  const NodeRef x = call.input(0);
  const NodeRef kept =
      Constant(call.emitter(), call.opset() < 10 ? x.dtype() : DType::kBool, int64_t{1});
  return NodeRefs{x, BroadcastTo(kept, x.shape())};
}

Outputs Gelu(Call& call) {
  Attributes attributes;
  if (const auto* form = call.Find("approximate", onnx::AttributeProto::STRING))
    attributes.Set(Attr::kApproximate, form->s());
  return One(call.emitter().Add(kGelu, call.inputs(), attributes));
}

}  // namespace

std::vector<Operator> ActivationOperators() {
  return {
      {"Relu", 1, 1, Same<kRelu>},
      {"Sigmoid", 1, 1, Same<kSigmoid>},
      {"Softplus", 1, 1, Same<kSoftplus>},
      {"Tanh", 1, 1, Same<kTanh>},
      {"Erf", 1, 1, Rounded<Erf>},
      {"Elu", 1, 1, Rounded<Elu>},
      {"Selu", 1, 1, Rounded<Selu>},
      {"HardSigmoid", 1, 1, Rounded<HardSigmoid>},
      {"HardSwish", 1, 1, Rounded<HardSwish>},
      {"Softsign", 1, 1, Rounded<Softsign>},
      {"Mish", 1, 1, Rounded<Mish>},
      {"Swish", 1, 1, Rounded<Swish>},
      {"LeakyRelu", 1, 1, LeakyRelu},
      {"PRelu", 2, 2, PRelu},
      {"Gelu", 1, 1, Gelu},
      {"Celu", 1, 1, Rounded<Celu>},
      {"ThresholdedRelu", 1, 1, Rounded<ThresholdedRelu>},
      {"Shrink", 1, 1, Rounded<Shrink>},
      {"Dropout", 1, 3, Dropout},
  };
}

}  // namespace smelt::onnx_import
