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
NodeRef Softsign(Call& /*call*/, NodeRef x) { return x / (Apply(kAbs, x) + 1); }
NodeRef Mish(Call& /*call*/, NodeRef x) { return x * Apply(kTanh, Apply(kSoftplus, x)); }
NodeRef Swish(Call& call, NodeRef x) { return x * Apply(kSigmoid, x * call.Float("alpha", 1)); }

Outputs LeakyRelu(Call& call) {
  return One(call.emitter().Add(kLeakyRelu, call.inputs(),
                                {{Attr::kAlpha, Scalar(call.Float("alpha", 0.01F))}}));
}

Outputs PRelu(Call& call) {
  const NodeRef x = call.input(0);
  return One(Where(Apply(kLt, x, 0), x * BroadcastTo(call.input(1), x.shape()), x));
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
  };
}

}  // namespace smelt::onnx_import
