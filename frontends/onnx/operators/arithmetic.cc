#include <limits>
#include <optional>

#include "frontends/onnx/operators/operators.h"
#include "ir/rewrite/formula.h"
#include "ir/types/status.h"

namespace smelt::onnx_import {
namespace {

using namespace formula;  // NOLINT(google-build-using-namespace): these files are formulae.
using enum ElementOp;

NodeRef Fold(ElementOp op, const NodeRefs& terms) {
  NodeRef total = terms.front();
  for (size_t i = 1; i < terms.size(); ++i) total = Apply(op, total, terms[i]);
  return total;
}

template <ElementOp kOp>
Outputs Variadic(Call& call) {
  return One(Fold(kOp, call.inputs()));
}

Outputs Mean(Call& call) {
  NodeRefs terms = call.inputs();
  for (NodeRef& term : terms) term = Widen(term);
  return One(CastTo(Apply(kDiv, Fold(kAdd, terms), static_cast<double>(terms.size())),
                    call.input(0).dtype()));
}

Outputs Mod(Call& call) {
  const NodeRef divisor = call.input(1);
  const NodeRef rest = Apply(kFmod, call.input(0), divisor);
  if (call.Flag("fmod", false)) return One(rest);
  // The result takes the divisor's sign.
  const NodeRef differs = Apply(kXor, Apply(kLt, rest, 0), Apply(kLt, divisor, 0));
  return One(Where(Apply(kAnd, differs, Apply(kNe, rest, 0)), rest + divisor, rest));
}

// The exponent has a dtype of its own.
Outputs Pow(Call& call) {
  const DType base = call.input(0).dtype();
  const DType exponent = call.input(1).dtype();
  DType common = IsInteger(base) || exponent == DType::kF64 ? DType::kF64 : ComputeType(base);
  if (IsInteger(base) && IsInteger(exponent)) common = DType::kI64;
  if (base == exponent) common = base;
  return One(
      CastTo(Apply(kPow, CastTo(call.input(0), common), CastTo(call.input(1), common)), base));
}

// Where the bounds cross, the upper one wins.
Outputs Clip(Call& call) {
  constexpr float kGreatest = std::numeric_limits<float>::max();
  NodeRef x = call.input(0);
  std::optional<NodeRef> low = call.optional_input(1);
  std::optional<NodeRef> high = call.optional_input(2);
  if (call.opset() < 11) {
    if (low || high) return UserError("the bounds may be inputs only from opset 11");
    low = Number(x, call.Float("min", -kGreatest));
    high = Number(x, call.Float("max", kGreatest));
  }
  if (low) x = Apply(kMaximum, x, Reshape(*low, {}));
  return One(high ? Apply(kMinimum, x, Reshape(*high, {})) : x);
}

Outputs IsInf(Call& call) {
  const NodeRef x = call.input(0);
  NodeRef found = Apply(kIsInf, x);
  if (!call.Flag("detect_negative", true)) found = Apply(kAnd, found, Apply(kGt, x, 0));
  if (!call.Flag("detect_positive", true)) found = Apply(kAnd, found, Apply(kLt, x, 0));
  return One(found);
}

Outputs Convert(Call& call, DType dtype) {
  // These are for 8-bit floats alone.
  call.Ignore("saturate");
  call.Ignore("round_mode");
  return One(CastTo(call.input(0), dtype));
}

Outputs Cast(Call& call) {
  SMELT_ASSIGN_OR_RETURN(const int64_t data_type, call.Integer("to"));
  SMELT_ASSIGN_OR_RETURN(const DType dtype, DTypeOf(data_type));
  return Convert(call, dtype);
}

Outputs CastLike(Call& call) { return Convert(call, call.input(1).dtype()); }

Outputs Gemm(Call& call) {
  NodeRefs factors;
  for (const char* flag : {"transA", "transB"}) {
    const NodeRef x = Widen(call.input(static_cast<int>(factors.size())));
    if (x.rank() != 2) return UserError("expected a matrix; found ", ToString(x.node().type));
    factors.push_back(call.Flag(flag, false) ? call.emitter().Add(OpKind::kTranspose, {x}) : x);
  }
  const double alpha = call.Float("alpha", 1);
  const double beta = call.Float("beta", 1);
  const auto scaled = [&](NodeRef x, double factor) {
    x = alpha == 1 && beta == 1 ? Widen(x) : AsFullFloat(x);
    return factor == 1 ? x : x * factor;
  };
  NodeRef y = scaled(call.emitter().Add(Composite::kMatmul, factors), alpha);
  if (const std::optional<NodeRef> c = call.optional_input(2); c && beta != 0)
    y = y + BroadcastTo(scaled(*c, beta), y.shape());
  return One(CastTo(y, call.input(0).dtype()));
}

}  // namespace

std::vector<Operator> ArithmeticOperators() {
  return {
      {"Neg", 1, 1, Same<kNeg>},
      {"Abs", 1, 1, Same<kAbs>},
      {"Sign", 1, 1, Same<kSign>},
      {"Sqrt", 1, 1, Same<kSqrt>},
      {"Reciprocal", 1, 1, Same<kReciprocal>},
      {"Exp", 1, 1, Same<kExp>},
      {"Log", 1, 1, Same<kLog>},
      {"Sin", 1, 1, Same<kSin>},
      {"Cos", 1, 1, Same<kCos>},
      {"Tan", 1, 1, Same<kTan>},
      {"Floor", 1, 1, Same<kFloor>},
      {"Ceil", 1, 1, Same<kCeil>},
      {"Round", 1, 1, Same<kRound>},
      {"Not", 1, 1, Same<kNot>},
      {"IsNaN", 1, 1, Same<kIsNan>},
      {"Add", 2, 2, Same<kAdd>},
      {"Sub", 2, 2, Same<kSub>},
      {"Mul", 2, 2, Same<kMul>},
      {"Div", 2, 2, Same<kDiv>},
      {"And", 2, 2, Same<kAnd>},
      {"Or", 2, 2, Same<kOr>},
      {"Xor", 2, 2, Same<kXor>},
      {"Equal", 2, 2, Same<kEq>},
      {"Less", 2, 2, Same<kLt>},
      {"LessOrEqual", 2, 2, Same<kLe>},
      {"Greater", 2, 2, Same<kGt>},
      {"GreaterOrEqual", 2, 2, Same<kGe>},
      {"Where", 3, 3, Same<kWhere>},
      {"MatMul", 2, 2, Same<Composite::kMatmul>},
      {"Min", 1, Operator::kAnyNumber, Variadic<kMinimum>},
      {"Max", 1, Operator::kAnyNumber, Variadic<kMaximum>},
      {"Sum", 1, Operator::kAnyNumber, Variadic<kAdd>},
      {"Mean", 1, Operator::kAnyNumber, Mean},
      {"Mod", 2, 2, Mod},
      {"Pow", 2, 2, Pow},
      {"Clip", 1, 3, Clip},
      {"IsInf", 1, 1, IsInf},
      {"Cast", 1, 1, Cast},
      {"CastLike", 2, 2, CastLike},
      {"Gemm", 2, 3, Gemm},
  };
}

}  // namespace smelt::onnx_import
