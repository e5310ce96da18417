#include "frontends/onnx/operators/quantisation.h"

#include <algorithm>

#include "frontends/onnx/operators/operators.h"
#include "frontends/onnx/operators/sliding.h"
#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"
#include "ir/types/status.h"

namespace smelt::onnx_import {
namespace {

using namespace formula;  // NOLINT(google-build-using-namespace): these files are formulae.
using enum ElementOp;

// A scale or a zero point, shaped to broadcast against `x`. A vector lies along `axis`.
absl::StatusOr<NodeRef> Beside(NodeRef x, NodeRef parameter, int64_t axis, int64_t block = 0) {
  if (ElementCount(parameter.shape()) == 1) return Reshape(parameter, {});
  if (parameter.rank() > 1 && block <= 0) return parameter;
  SMELT_ASSIGN_OR_RETURN(axis, WrapAxis(axis, x.rank()));
  if (block <= 0) return Reshape(parameter, Line(x.rank(), axis, x.shape()[axis]));
  const NodeRef positions = formula::Positions(x.maker(), DType::kI64, 1, 0, x.shape()[axis]);
  return BroadcastTo(Take(parameter, positions / Constant(x.maker(), DType::kI64, block), axis),
                     x.shape());
}

// As i32, less the zero point.
absl::StatusOr<NodeRef> Centred(NodeRef x, std::optional<NodeRef> zero, int64_t axis,
                                int64_t block = 0) {
  if (!IsInteger(x.dtype())) return UserError("expected integers; found ", ToString(x.node().type));
  const NodeRef wide = CastTo(x, DType::kI32);
  if (!zero) return wide;
  SMELT_ASSIGN_OR_RETURN(const NodeRef fitted, Beside(x, *zero, axis, block));
  return wide - CastTo(fitted, DType::kI32);
}

// The cast saturates.
NodeRef Quantised(NodeRef scaled, NodeRef zero) {
  const NodeRef rounded = Apply(kRound, scaled);
  return CastTo(rounded + CastTo(zero, rounded.dtype()), zero.dtype());
}

absl::StatusOr<DType> DTypeAttribute(Call& call, const std::string& name, DType fallback) {
  const int64_t data_type = call.Integer(name, 0);
  return data_type == 0 ? fallback : DTypeOf(data_type);
}

Outputs QuantizeLinear(Call& call) {
  call.Ignore("saturate");
  const NodeRef x = call.input(0);
  const int64_t axis = call.Integer("axis", 1);
  const int64_t block = call.Integer("block_size", 0);
  SMELT_ASSIGN_OR_RETURN(const DType dtype, DTypeAttribute(call, "output_dtype", DType::kU8));
  SMELT_ASSIGN_OR_RETURN(const DType precision, DTypeAttribute(call, "precision", DType::kF32));
  SMELT_ASSIGN_OR_RETURN(const NodeRef scale, Beside(x, call.input(1), axis, block));
  SMELT_ASSIGN_OR_RETURN(
      const NodeRef zero,
      Beside(x, call.optional_input(2).value_or(Constant(call.emitter(), dtype, int64_t{0})), axis,
             block));
  const NodeRef dividend = CastTo(x, precision);
  return One(Quantised(Widen(dividend / CastTo(scale, precision)), zero));
}

Outputs DequantizeLinear(Call& call) {
  const NodeRef x = call.input(0);
  const int64_t axis = call.Integer("axis", 1);
  const int64_t block = call.Integer("block_size", 0);
  SMELT_ASSIGN_OR_RETURN(const DType dtype,
                         DTypeAttribute(call, "output_dtype", call.input(1).dtype()));
  SMELT_ASSIGN_OR_RETURN(const NodeRef scale, Beside(x, Widen(call.input(1)), axis, block));
  SMELT_ASSIGN_OR_RETURN(const NodeRef centred, Centred(x, call.optional_input(2), axis, block));
  return One(CastTo(CastTo(centred, scale.dtype()) * scale, dtype));
}

Outputs DynamicQuantizeLinear(Call& call) {
  constexpr double kSteps = 255;
  const NodeRef x = call.input(0);
  const NodeRef always = Constant(call.emitter(), DType::kBool, int64_t{1});
  const NodeRef low = Apply(kMinimum, call.emitter().Add(ReduceKind::kMin, {x, always}), 0);
  const NodeRef high = Apply(kMaximum, call.emitter().Add(ReduceKind::kMax, {x, always}), 0);
  const NodeRef step = Apply(kDiv, high - low, kSteps);
  const NodeRef scale = Where(Apply(kNe, high, low), step, 1);
  const NodeRef zero = CastTo(Apply(kRound, -low / scale), DType::kU8);
  return NodeRefs{Quantised(x / scale, zero), scale, zero};
}

// The factors are the inputs at `a` and `b`, and their zero points lie `gap` further on.
absl::StatusOr<NodeRef> IntegerMatmul(Call& call, int a, int b, int gap) {
  SMELT_ASSIGN_OR_RETURN(const NodeRef left,
                         Centred(call.input(a), call.optional_input(a + gap), -2));
  SMELT_ASSIGN_OR_RETURN(const NodeRef right,
                         Centred(call.input(b), call.optional_input(b + gap), -1));
  return call.emitter().Add(Composite::kMatmul, {left, right});
}

absl::StatusOr<NodeRef> IntegerConvolution(Call& call, int x, int weights, int gap) {
  SMELT_ASSIGN_OR_RETURN(const NodeRef data,
                         Centred(call.input(x), call.optional_input(x + gap), 1));
  SMELT_ASSIGN_OR_RETURN(const NodeRef taps,
                         Centred(call.input(weights), call.optional_input(weights + gap), 0));
  return Convolved(call, data, taps);
}

template <auto kProduct>
Outputs OfIntegers(Call& call) {
  SMELT_ASSIGN_OR_RETURN(const NodeRef sums, kProduct(call, 0, 1, 2));
  return One(sums);
}

// A vector of scales of the first factor lies along `rows` of the sums, and one of the second along
// `columns`.
Outputs Requantised(Call& call, NodeRef sums, int64_t rows, int64_t columns) {
  SMELT_ASSIGN_OR_RETURN(const NodeRef left, Beside(sums, Widen(call.input(1)), rows));
  SMELT_ASSIGN_OR_RETURN(const NodeRef right, Beside(sums, Widen(call.input(4)), columns));
  SMELT_ASSIGN_OR_RETURN(const NodeRef scale, Beside(sums, Widen(call.input(6)), rows));
  SMELT_ASSIGN_OR_RETURN(const NodeRef zero, Beside(sums, call.input(7), rows));
  const NodeRef factor = left * right / scale;
  return One(Quantised(CastTo(sums, factor.dtype()) * factor, zero));
}

Outputs QLinearMatMul(Call& call) {
  SMELT_ASSIGN_OR_RETURN(const NodeRef sums, IntegerMatmul(call, 0, 3, 2));
  return Requantised(call, sums, -2, -1);
}

Outputs QLinearConv(Call& call) {
  SMELT_ASSIGN_OR_RETURN(NodeRef sums, IntegerConvolution(call, 0, 3, 2));
  if (const std::optional<NodeRef> bias = call.optional_input(8))
    sums = sums + FromChannels(*bias, {sums.shape()[1]}, sums.rank());
  return Requantised(call, sums, 1, 1);
}

struct ScaledIntegers {
  NodeRef integers;
  // Of the same rank.
  NodeRef scale;
};

// Looks through a transpose. The scale must not vary along the `summed` axes.
std::optional<ScaledIntegers> Undequantised(NodeRef x, const Axes& summed) {
  // So many products of two differences of bytes fit in an i32.
  constexpr int64_t kMostTerms = 1 << 15;
  if (ElementCount(SizesOf(x.shape(), summed)).constant().value_or(INT64_MAX) > kMostTerms)
    return std::nullopt;
  Axes perm = AxisRange(0, x.rank());
  if (x.op() == OpKind::kTranspose) {
    perm = x.attribute<Axes>(Attr::kPerm);
    x = x.operand(0);
  }
  if (x.op() != kMul || x.node().origin.op != "DequantizeLinear" || x.operand(0).op() != kCast)
    return std::nullopt;
  const NodeRef integers = x.operand(0).operand(0);
  const NodeRef wide = integers.op() == kSub ? integers.operand(0) : integers;
  if (wide.op() != kCast || ByteSize(wide.operand(0).dtype()) != 1) return std::nullopt;
  const NodeRef scale =
      formula::Transpose(Reshape(x.operand(1), PadToRank(x.operand(1).shape(), x.rank())), perm);
  if (ElementCount(SizesOf(scale.shape(), summed)) != 1) return std::nullopt;
  return ScaledIntegers{formula::Transpose(integers, perm), scale};
}

}  // namespace

std::optional<NodeRef> QuantisedMatmul(NodeRef a, NodeRef b) {
  if (a.rank() < 2 || b.rank() < 2) return std::nullopt;
  const std::optional<ScaledIntegers> left = Undequantised(a, {a.rank() - 1});
  const std::optional<ScaledIntegers> right = Undequantised(b, {b.rank() - 2});
  if (!left || !right) return std::nullopt;
  const NodeRef sums =
      CastTo(a.maker().Add(Composite::kMatmul, {left->integers, right->integers}), a.dtype());
  return sums * (left->scale * right->scale);
}

absl::StatusOr<std::optional<NodeRef>> QuantisedConvolution(Call& call) {
  const NodeRef x = call.input(0);
  const NodeRef weights = call.input(1);
  SMELT_RETURN_IF_ERROR(RequireRank(weights, 3));
  const std::optional<ScaledIntegers> data = Undequantised(x, {});
  const std::optional<ScaledIntegers> taps = Undequantised(weights, AxisRange(1, weights.rank()));
  if (!data || !taps || ElementCount(data->scale.shape()) != 1) return std::nullopt;
  SMELT_ASSIGN_OR_RETURN(const NodeRef sums, Convolved(call, data->integers, taps->integers));
  const NodeRef scale = data->scale * FromChannels(taps->scale, {taps->scale.shape()[0]}, x.rank());
  return CastTo(sums, x.dtype()) * scale;
}

std::vector<Operator> QuantisationOperators() {
  return {
      {"QuantizeLinear", 2, 3, QuantizeLinear},
      {"DequantizeLinear", 2, 3, DequantizeLinear},
      {"DynamicQuantizeLinear", 1, 1, DynamicQuantizeLinear},
      {"MatMulInteger", 2, 4, OfIntegers<IntegerMatmul>},
      {"ConvInteger", 2, 4, OfIntegers<IntegerConvolution>},
      {"QLinearMatMul", 8, 8, QLinearMatMul},
      {"QLinearConv", 8, 9, QLinearConv},
  };
}

}  // namespace smelt::onnx_import
