#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "frontends/onnx/operators/operators.h"
#include "ir/rewrite/formula.h"
#include "ir/types/status.h"

namespace smelt::onnx_import {
namespace {

using namespace formula;  // NOLINT(google-build-using-namespace): these files are formulae.
using onnx::AttributeProto;

absl::StatusOr<Tensor> ConstantValue(Call& call) {
  if (const auto* value = call.Find("value", AttributeProto::TENSOR))
    return call.tensors().Read(value->t());
  if (const auto* value = call.Find("sparse_value", AttributeProto::SPARSE_TENSOR))
    return call.tensors().Read(value->sparse_tensor());
  if (const auto* value = call.Find("value_int", AttributeProto::INT))
    return Tensor::Filled(DType::kI64, {}, value->i());
  if (const auto* value = call.Find("value_float", AttributeProto::FLOAT))
    return Tensor::Filled(DType::kF32, {}, value->f());
  if (const auto* value = call.Find("value_ints", AttributeProto::INTS))
    return TensorOf(DType::kI64, value->ints());
  if (const auto* value = call.Find("value_floats", AttributeProto::FLOATS))
    return TensorOf(DType::kF32, value->floats());
  return UserError("it has no value that is made of numbers");
}

Outputs ConstantTensor(Call& call) {
  SMELT_ASSIGN_OR_RETURN(const Tensor value, ConstantValue(call));
  return One(call.emitter().Add(OpKind::kConstant, {}, {{Attr::kValue, value}}));
}

Outputs ConstantOfShape(Call& call) {
  SMELT_ASSIGN_OR_RETURN(const Shape shape, call.Sizes(call.input(0)));
  Tensor value = Tensor::Filled(DType::kF32, {}, 0.0);
  if (const auto* given = call.Find("value", AttributeProto::TENSOR)) {
    SMELT_ASSIGN_OR_RETURN(value, call.tensors().Read(given->t()));
  }
  if (value.size() != 1)
    return UserError(R"("value" must have one element; found )", ToString(value.type()));
  return One(BroadcastTo(Constant(call.emitter(), value.dtype, value.Get(0)), shape));
}

Outputs ShapeOf(Call& call) {
  const Shape shape = call.input(0).shape();
  const int64_t rank = std::ssize(shape);
  const auto bound = [&](const char* name, int64_t fallback) {
    const int64_t given = call.Integer(name, fallback);
    return std::clamp<int64_t>(given < 0 ? given + rank : given, 0, rank);
  };
  NodeRefs sizes;
  for (int64_t axis = bound("start", 0), end = bound("end", rank); axis < end; ++axis)
    sizes.push_back(Reshape(Size(call.emitter(), shape[axis], DType::kI64), {1}));
  if (sizes.empty()) return One(BroadcastTo(Size(call.emitter(), 0, DType::kI64), {0}));
  return One(call.emitter().Add(OpKind::kConcat, sizes));
}

Outputs SizeOf(Call& call) {
  return One(Size(call.emitter(), ElementCount(call.input(0).shape()), DType::kI64));
}

absl::StatusOr<Dim> FloatRangeLength(double span, double delta) {
  const double length = std::max(std::ceil(span / delta), 0.0);
  if (!Fits(length, DType::kI64)) return UserError("its length is ", length);
  return static_cast<int64_t>(length);
}

absl::StatusOr<Dim> IntegerRangeLength(int64_t start, int64_t limit, int64_t delta) {
  if (delta > 0 ? limit <= start : limit >= start) return 0;
  // The distance between two i64 values may need all 64 bits.
  const auto distance = [](int64_t a, int64_t b) {
    return static_cast<uint64_t>(std::max(a, b)) - static_cast<uint64_t>(std::min(a, b));
  };
  const uint64_t length = ((distance(start, limit) - 1) / distance(0, delta)) + 1;
  if (!Fits(length, DType::kI64)) return UserError("its length is ", length);
  return static_cast<int64_t>(length);
}

absl::StatusOr<Dim> WholeRangeLength(const std::vector<KnownElement>& known) {
  const std::optional<Dim> first = AsDim(known[0]);
  const std::optional<Dim> last = AsDim(known[1]);
  const std::optional<Dim> stride = AsDim(known[2]);
  if (first && last && stride) {
    const std::optional<int64_t> start = first->constant();
    const std::optional<int64_t> limit = last->constant();
    const std::optional<int64_t> delta = stride->constant();
    if (start && limit && delta) return IntegerRangeLength(*start, *limit, *delta);
    if (stride->IsNonNegative()) return CeilDiv(Max(*last - *first, 0), *stride);
    if ((0 - *stride).IsNonNegative()) return CeilDiv(Max(*first - *last, 0), 0 - *stride);
  }
  return absl::UnimplementedError("its length depends on the sign of its step");
}

// For any bounds and step that depend on the symbols.
absl::StatusOr<Dim> RealRangeLength(Call& call, DType working) {
  const auto scalar = [&](int position) {
    return CastTo(Reshape(call.input(position), {}), IsFloat(working) ? working : DType::kF64);
  };
  const NodeRef limit = scalar(1);
  const NodeRef span = CastTo(limit - scalar(0), DType::kF64);
  const NodeRef steps = Apply(ElementOp::kCeil, span / CastTo(scalar(2), DType::kF64));
  SMELT_ASSIGN_OR_RETURN(const Shape length, call.Sizes(CastTo(steps, DType::kI64)));
  return Max(length.front(), 0);
}

Outputs Range(Call& call) {
  const DType dtype = call.input(0).dtype();
  SMELT_ASSIGN_OR_RETURN(const DType stash, StashType(call));
  DType working = IsHalf(dtype) && stash == DType::kF64 ? stash : ComputeType(dtype);
  std::vector<KnownElement> known;
  std::vector<double> numbers;
  for (const NodeRef input : call.inputs()) {
    SMELT_ASSIGN_OR_RETURN(const std::vector<KnownElement> elements, call.emitter().Require(input));
    if (elements.size() != 1)
      return UserError("expected a scalar; found ", ToString(input.node().type));
    known.push_back(elements.front());
    if (const auto* number = std::get_if<Scalar>(&known.back()))
      numbers.push_back(ToDouble(*number));
  }
  if (AsDim(known[2]) == Dim(0)) return UserError(R"("delta" must not be 0)");

  absl::StatusOr<Dim> length = WholeRangeLength(known);
  if (numbers.size() == known.size() &&
      (IsFloat(dtype) || absl::IsUnimplemented(length.status()))) {
    // ONNX rounds the span, which can change the length. One that f32 cannot hold needs f64, as
    // the last multiples of the step are as large.
    const double span = numbers[1] - numbers[0];
    if (working == DType::kF32 && std::isinf(ToDouble(Cast(span, working)))) working = DType::kF64;
    length = FloatRangeLength(IsFloat(dtype) ? ToDouble(Cast(span, working)) : span, numbers[2]);
  } else if (absl::IsUnimplemented(length.status())) {
    length = RealRangeLength(call, working);
  }
  SMELT_RETURN_IF_ERROR(length.status());
  const auto scalar = [&](int position) {
    const NodeRef x = Widen(Reshape(call.input(position), {}));
    return working == DType::kF64 && IsFloat(x.dtype()) ? CastTo(x, working) : x;
  };
  const NodeRef start = scalar(0);
  const NodeRef delta = scalar(2);
  const NodeRef steps = CastTo(Positions(call.emitter(), {*length}, 0), working);
  return One(CastTo(start + steps * delta, dtype));
}

}  // namespace

std::vector<Operator> SourceOperators() {
  return {
      {"Constant", 0, 0, ConstantTensor},
      {"ConstantOfShape", 1, 1, ConstantOfShape},
      {"Shape", 1, 1, ShapeOf},
      {"Size", 1, 1, SizeOf},
      {"Range", 3, 3, Range},
  };
}

}  // namespace smelt::onnx_import
