#include "frontends/onnx/operators/operators.h"

#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"
#include "ir/types/hash_tables.h"
#include "ir/types/status.h"

namespace smelt::onnx_import {

const Operator* FindOperator(absl::string_view name) {
  static const auto* const table = [] {
    HashMap<absl::string_view, Operator> rows;
    for (const auto family :
         {ActivationOperators, ArithmeticOperators, IndexingOperators, NormalisationOperators,
          ReductionOperators, ShapeOperators, SourceOperators, AttentionOperators,
          ConvolutionOperators, LossOperators, MachineLearningOperators, PoolOperators,
          QuantisationOperators, ResizeOperators, ScatterOperators}) {
      for (const Operator& row : family()) rows.emplace(row.name, row);
    }
    return new auto(std::move(rows));
  }();
  const auto found = table->find(name);
  return found == table->end() ? nullptr : &found->second;
}

NodeRef AsFullFloat(NodeRef x) {
  return IsInteger(x.dtype()) ? formula::CastTo(x, DType::kF64) : formula::Widen(x);
}

absl::StatusOr<DType> StashType(Call& call) {
  return DTypeOf(call.Integer("stash_type", onnx::TensorProto::FLOAT));
}

NodeRef Positions(Emitter& emitter, const Shape& shape, int64_t axis) {
  Shape thin(shape.size(), 1);
  thin[axis] = shape[axis];
  return emitter.Add(OpKind::kIota, {}, {{Attr::kShape, thin}, {Attr::kAxis, axis}});
}

NodeRef Flattened(NodeRef x, int64_t axis) {
  const auto count = [&](int64_t first, int64_t end) {
    return ElementCount(SizesOf(x.shape(), AxisRange(first, end)));
  };
  return formula::Reshape(x, {count(0, axis), count(axis, x.rank())});
}

NodeRef Between(NodeRef x, int64_t axis, const Dim& start, const Dim& stop, int64_t step) {
  return x.maker().Add(
      OpKind::kSlice, {x},
      {{Attr::kAxis, axis}, {Attr::kStart, start}, {Attr::kStop, stop}, {Attr::kStep, step}});
}

NodeRef Exactly(NodeRef x, int64_t axis, const Dim& start, const Dim& length) {
  Shape shape = x.shape();
  shape[axis] = length;
  const NodeRef part = Between(x, axis, start, start + length);
  return length == 1 || part.shape()[axis] == 1 ? formula::Reshape(part, shape)
                                                : formula::BroadcastTo(part, shape);
}

NodeRef Picked(NodeRef x, int64_t axis, int64_t index) {
  return formula::Reshape(Exactly(x, axis, index, 1), ReducedShape(x.shape(), {axis}, false));
}

NodeRef Regrouped(NodeRef x, int64_t first, int64_t end, const Shape& sizes) {
  Shape shape = x.shape();
  shape.insert(shape.erase(shape.begin() + first, shape.begin() + end), sizes.begin(), sizes.end());
  return formula::Reshape(x, shape);
}

NodeRef FromChannels(NodeRef parameter, Shape sizes, int rank) {
  sizes.resize(std::max<size_t>(rank - 1, sizes.size()), 1);
  return formula::Reshape(parameter, sizes);
}

NodeRef Spread(Emitter& emitter, NodeRef x, const Shape& shape) {
  return formula::BroadcastTo(emitter.Stretched(x, shape), shape);
}

absl::Status RequireRank(NodeRef x, int least) {
  if (x.rank() >= least) return absl::OkStatus();
  return UserError("expected at least ", least, least == 1 ? " axis" : " axes", "; found ",
                   ToString(x.node().type));
}

}  // namespace smelt::onnx_import
