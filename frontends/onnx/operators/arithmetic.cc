#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "frontends/onnx/operators/operators.h"
#include "frontends/onnx/operators/power.h"
#include "frontends/onnx/operators/quantisation.h"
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

NodeRef WideTotal(NodeRefs terms) {
  for (NodeRef& term : terms) term = Widen(term);
  return Fold(kAdd, terms);
}

Outputs Sum(Call& call) {
  const NodeRefs terms = call.inputs();
  const DType dtype = terms.front().dtype();
  const bool is_mixed = std::ranges::any_of(terms, [&](NodeRef x) { return x.dtype() != dtype; });
  // One addition rounds once as it is, and it reports a mix of dtypes.
  if (terms.size() <= 2 || is_mixed) return One(Fold(kAdd, terms));
  return One(CastTo(WideTotal(terms), dtype));
}

Outputs Mean(Call& call) {
  const NodeRefs terms = call.inputs();
  return One(CastTo(Apply(kDiv, WideTotal(terms), static_cast<double>(terms.size())),
                    terms.front().dtype()));
}

Outputs Mod(Call& call) {
  const NodeRef divisor = call.input(1);
  const NodeRef rest = Apply(kFmod, call.input(0), divisor);
  if (call.Flag("fmod", false)) return One(rest);
  // The result takes the divisor's sign.
  const NodeRef differs = Apply(kXor, Apply(kLt, rest, 0), Apply(kLt, divisor, 0));
  return One(Where(Apply(kAnd, differs, Apply(kNe, rest, 0)), rest + divisor, rest));
}

Outputs Pow(Call& call) { return One(Power(call.emitter(), call.input(0), call.input(1))); }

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

Outputs BitShift(Call& call) {
  if (call.Find("direction", onnx::AttributeProto::STRING) == nullptr)
    return UserError(R"(the attribute "direction" is missing)");
  return One(call.emitter().Add(
      call.Word("direction", {"LEFT", "RIGHT"}) == "LEFT" ? kShiftLeft : kShiftRight,
      call.inputs()));
}

Outputs Einsum(Call& call) {
  Attributes attributes;
  if (const auto* equation = call.Find("equation", onnx::AttributeProto::STRING))
    attributes.Set(Attr::kEquation, equation->s());
  return One(call.emitter().Add(Composite::kEinsum, call.inputs(), attributes));
}

NodeRef MatrixProduct(NodeRef a, NodeRef b) {
  const std::optional<NodeRef> quantised = QuantisedMatmul(a, b);
  return quantised ? *quantised : a.maker().Add(Composite::kMatmul, {a, b});
}

Outputs MatMul(Call& call) { return One(MatrixProduct(call.input(0), call.input(1))); }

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

// A total of integers as f64, given its value in i64, which may have wrapped, and its value in f64,
// which may have lost the digits that are left once large terms cancel.
NodeRef BetterTotal(NodeRef wrapped, NodeRef rounded) {
  // Half the range of i64, which leaves room for the error of `rounded`.
  constexpr double kSurelyFits = 0x1p62;
  const NodeRef fits = Apply(kLt, Apply(kAbs, rounded), kSurelyFits);
  return Where(fits, CastTo(wrapped, DType::kF64), rounded);
}

// alpha * a * b + beta * c, where a * b alone may be out of the dtype's range.
NodeRef IntegerGemm(NodeRef a, NodeRef b, double alpha, std::optional<NodeRef> c, double beta) {
  const auto product = [&](DType dtype) {
    return a.maker().Add(Composite::kMatmul, {CastTo(a, dtype), CastTo(b, dtype)});
  };
  // With whole factors, what wraps on the way does not change a result that is in range.
  const bool is_whole = Fits(alpha, DType::kI64) && (!c || Fits(beta, DType::kI64));
  const auto scaled = [&](NodeRef x, double factor) {
    if (!is_whole) return CastTo(x, DType::kF64) * factor;
    return x * Constant(x.maker(), x.dtype(), static_cast<int64_t>(factor));
  };
  NodeRef y = product(is_whole ? a.dtype() : DType::kI64);
  if (!is_whole) y = BetterTotal(y, product(DType::kF64));
  y = scaled(y, alpha);
  return CastTo(c ? y + BroadcastTo(scaled(*c, beta), y.shape()) : y, a.dtype());
}

Outputs Gemm(Call& call) {
  NodeRefs factors;
  for (const char* flag : {"transA", "transB"}) {
    const NodeRef x = Widen(call.input(static_cast<int>(factors.size())));
    if (x.rank() != 2) return UserError("expected a matrix; found ", ToString(x.node().type));
    factors.push_back(call.Flag(flag, false) ? call.emitter().Add(OpKind::kTranspose, {x}) : x);
  }
  const double alpha = call.Float("alpha", 1);
  const double beta = call.Float("beta", 1);
  const std::optional<NodeRef> c = beta != 0 ? call.optional_input(2) : std::nullopt;
  const bool scales = alpha != 1 || beta != 1;
  const DType dtype = factors[0].dtype();
  // Otherwise f64 holds the product, and the product is in range if the result is.
  if (scales && IsInteger(dtype) && dtype == factors[1].dtype() &&
      (IsLongInteger(dtype) || c || std::abs(alpha) < 1))
    return One(IntegerGemm(factors[0], factors[1], alpha, c, beta));
  const auto scaled = [&](NodeRef x, double factor) {
    x = scales ? AsFullFloat(x) : Widen(x);
    return factor == 1 ? x : x * factor;
  };
  NodeRef y = scaled(MatrixProduct(factors[0], factors[1]), alpha);
  if (c) y = y + Spread(call.emitter(), scaled(*c, beta), y.shape());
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
      {"MatMul", 2, 2, MatMul},
      {"Einsum", 1, Operator::kAnyNumber, Einsum},
      {"BitShift", 2, 2, BitShift},
      {"BitwiseNot", 1, 1, Same<kBitNot>},
      {"BitwiseAnd", 2, 2, Same<kBitAnd>},
      {"BitwiseOr", 2, 2, Same<kBitOr>},
      {"BitwiseXor", 2, 2, Same<kBitXor>},
      {"Asin", 1, 1, Same<kAsin>},
      {"Acos", 1, 1, Same<kAcos>},
      {"Atan", 1, 1, Same<kAtan>},
      {"Sinh", 1, 1, Same<kSinh>},
      {"Cosh", 1, 1, Same<kCosh>},
      {"Asinh", 1, 1, Same<kAsinh>},
      {"Acosh", 1, 1, Same<kAcosh>},
      {"Atanh", 1, 1, Same<kAtanh>},

      {"Min", 1, Operator::kAnyNumber, Variadic<kMinimum>},
      {"Max", 1, Operator::kAnyNumber, Variadic<kMaximum>},
      {"Sum", 1, Operator::kAnyNumber, Sum},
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
