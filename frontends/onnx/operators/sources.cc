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

template <typename List>
absl::StatusOr<Tensor> TensorOf(DType dtype, const List& numbers) {
  SMELT_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(dtype, {numbers.size()}));
  for (int i = 0; i < numbers.size(); ++i) tensor.Set(i, numbers[i]);
  return tensor;
}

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

absl::StatusOr<Dim> RangeLength(const KnownElement& start, const KnownElement& limit,
                                const KnownElement& delta) {
  const auto* step = std::get_if<Scalar>(&delta);
  if (step != nullptr && ToDouble(*step) == 0) return UserError(R"("delta" must not be 0)");
  const std::optional<Dim> first = AsDim(start);
  const std::optional<Dim> last = AsDim(limit);
  const std::optional<Dim> stride = AsDim(delta);
  if (first && last && stride) {
    if (stride->IsNonNegative()) return CeilDiv(Max(*last - *first, 0), *stride);
    if ((0 - *stride).IsNonNegative()) return CeilDiv(Max(*first - *last, 0), 0 - *stride);
  }
  const auto* from = std::get_if<Scalar>(&start);
  const auto* to = std::get_if<Scalar>(&limit);
  if (from == nullptr || to == nullptr || step == nullptr)
    return absl::UnimplementedError(
        "where its length varies, it needs whole numbers and a step of one sign");
  const double length =
      std::max(std::ceil((ToDouble(*to) - ToDouble(*from)) / ToDouble(*step)), 0.0);
  if (!Fits(length, DType::kI64)) return UserError("its length is ", length);
  return static_cast<int64_t>(length);
}

Outputs Range(Call& call) {
  // Halves are worked in f32, the default.
  call.Ignore("stash_type");
  NodeRefs scalars;
  std::vector<KnownElement> known;
  for (const NodeRef input : call.inputs()) {
    SMELT_ASSIGN_OR_RETURN(const std::vector<KnownElement> elements, call.emitter().Require(input));
    if (elements.size() != 1)
      return UserError("expected a scalar; found ", ToString(input.node().type));
    scalars.push_back(Widen(Reshape(input, {})));
    known.push_back(elements.front());
  }
  SMELT_ASSIGN_OR_RETURN(const Dim length, RangeLength(known[0], known[1], known[2]));
  const NodeRef steps = CastTo(Positions(call.emitter(), {length}, 0), scalars[0].dtype());
  return One(CastTo(scalars[0] + steps * scalars[2], call.input(0).dtype()));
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
