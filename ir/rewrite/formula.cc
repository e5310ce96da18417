#include "ir/rewrite/formula.h"

#include <algorithm>

namespace smelt::formula {

NodeRef Constant(NodeMaker& maker, DType dtype, const Scalar& value) {
  return maker.Add(OpKind::kConstant, {}, {{Attr::kValue, Tensor::Filled(dtype, {}, value)}});
}

NodeRef Number(NodeRef like, double value) { return Constant(like.maker(), like.dtype(), value); }

NodeRef Size(NodeMaker& maker, const Dim& size, DType dtype) {
  if (const std::optional<int64_t> known = size.constant()) return Constant(maker, dtype, *known);
  const NodeRef ruler = BroadcastTo(Constant(maker, DType::kBool, int64_t{0}), {size});
  return maker.Add(OpKind::kDim, {ruler}, {{Attr::kAxis, int64_t{0}}, {Attr::kDType, dtype}});
}

NodeRef Apply(ElementOp op, NodeRef x) { return x.maker().Add(op, {x}); }
NodeRef Apply(ElementOp op, NodeRef a, NodeRef b) { return a.maker().Add(op, {a, b}); }
NodeRef Apply(ElementOp op, NodeRef a, double b) { return Apply(op, a, Number(a, b)); }

NodeRef Where(NodeRef condition, NodeRef chosen, NodeRef otherwise) {
  return chosen.maker().Add(ElementOp::kWhere, {condition, chosen, otherwise});
}

NodeRef Where(std::optional<NodeRef> condition, NodeRef chosen, double otherwise) {
  return condition ? Where(*condition, chosen, Number(chosen, otherwise)) : chosen;
}

NodeRef CastTo(NodeRef x, DType dtype) {
  if (x.dtype() == dtype) return x;
  return x.maker().Add(ElementOp::kCast, {x}, {{Attr::kDType, dtype}});
}

NodeRef Conjugate(NodeRef x) { return IsComplex(x.dtype()) ? Apply(ElementOp::kConj, x) : x; }

NodeRef Widen(NodeRef x) { return CastTo(x, ComputeType(x.dtype())); }

NodeRef Reduce(ReduceKind kind, NodeRef x, const Axes& axes, std::optional<NodeRef> mask) {
  return x.maker().Add(kind, mask ? NodeRefs{x, *mask} : NodeRefs{x},
                       {{Attr::kAxes, axes}, {Attr::kKeepDims, true}});
}

NodeRef Reshape(NodeRef x, const Shape& shape) {
  if (x.shape() == shape) return x;
  return x.maker().Add(OpKind::kReshape, {x}, {{Attr::kShape, shape}});
}

NodeRef Unsqueeze(NodeRef x, const Axes& axes) {
  Shape shape = x.shape();
  for (const int64_t axis : axes) shape.insert(shape.begin() + axis, 1);
  return Reshape(x, shape);
}

NodeRef BroadcastTo(NodeRef x, const Shape& shape) {
  if (x.shape() == shape) return x;
  return x.maker().Add(OpKind::kBroadcastTo, {x}, {{Attr::kShape, shape}});
}

NodeRef Slice(NodeRef x, int64_t axis, const Dim& start, const Dim& length, int64_t step) {
  return x.maker().Add(
      OpKind::kSlice, {x},
      {{Attr::kAxis, axis}, {Attr::kStart, start}, {Attr::kLength, length}, {Attr::kStep, step}});
}

std::optional<NodeRef> OptionalOperand(const NodeRefs& operands, int position) {
  if (position >= operands.size()) return std::nullopt;
  return operands[position];
}

NodeRef Flip(NodeRef x, int64_t axis) {
  const Dim size = x.shape()[axis];
  return Slice(x, axis, size - 1, size, -1);
}

NodeRef Transpose(NodeRef x, const Axes& perm) {
  return std::ranges::is_sorted(perm)
             ? x
             : x.maker().Add(OpKind::kTranspose, {x}, {{Attr::kPerm, perm}});
}

NodeRef Concat(const NodeRefs& parts, int64_t axis) {
  return parts.front().maker().Add(OpKind::kConcat, parts, {{Attr::kAxis, axis}});
}

NodeRef Pad(NodeRef x, const Axes& axes, const Shape& before, const Shape& after,
            const Scalar& fill) {
  return x.maker().Add(
      OpKind::kPad, {x},
      {{Attr::kAxes, axes}, {Attr::kBefore, before}, {Attr::kAfter, after}, {Attr::kFill, fill}});
}

NodeRef Take(NodeRef data, NodeRef indices, int64_t axis) {
  return data.maker().Add(OpKind::kGather, {data, indices}, {{Attr::kAxis, axis}});
}

NodeRef TakeAlongAxis(NodeRef data, NodeRef indices, int64_t axis) {
  return data.maker().Add(OpKind::kTakeAlongAxis, {data, indices}, {{Attr::kAxis, axis}});
}

NodeRef Scan(ScanKind kind, NodeRef x, int64_t axis, bool reverse) {
  return x.maker().Add(kind, {x}, {{Attr::kAxis, axis}, {Attr::kReverse, reverse}});
}

Shape Line(int rank, int64_t axis, const Dim& size) {
  Shape shape(rank, 1);
  shape[axis] = size;
  return shape;
}

NodeRef Positions(NodeMaker& maker, DType dtype, int rank, int64_t axis, const Dim& size) {
  return maker.Add(
      OpKind::kIota, {},
      {{Attr::kDType, dtype}, {Attr::kShape, Line(rank, axis, size)}, {Attr::kAxis, axis}});
}

NodeRef PositionsIn(NodeRef x, int64_t axis) {
  return Positions(x.maker(), DType::kI64, x.rank(), axis, x.shape()[axis]);
}

NodeRef IsAtIndex(NodeRef indices, int64_t axis, const Dim& size) {
  constexpr int64_t kMostI32 = std::numeric_limits<int32_t>::max();
  const DType dtype = size.constant().value_or(kMostI32) < kMostI32 ? DType::kI32 : DType::kI64;
  const NodeRef places = Positions(indices.maker(), dtype, indices.rank(), axis, size);
  // This wraps a negative index, and reports a bad one.
  return Apply(ElementOp::kEq, places, TakeAlongAxis(places, indices, axis));
}

NodeRef Scatter(ScatterKind kind, NodeRef updates, NodeRef indices, int64_t axis, const Dim& size,
                bool non_negative) {
  Shape shape = updates.shape();
  shape[axis] = size;
  Attributes attributes = {{Attr::kAxis, axis}, {Attr::kShape, shape}};
  if (non_negative) attributes.Set(Attr::kNonNegative, true);
  const auto scatter = [&](NodeRef reals) {
    return reals.maker().Add(kind, {reals, indices}, attributes);
  };
  if (IsComplex(updates.dtype())) {
    const NodeRef real = scatter(Apply(ElementOp::kReal, updates));
    return Apply(ElementOp::kComplex, real, scatter(Apply(ElementOp::kImag, updates)));
  }
  const bool is_bool = updates.dtype() == DType::kBool;
  const DType for_bools = kind == ScatterKind::kAdd ? DType::kI64 : DType::kU8;
  return CastTo(scatter(is_bool ? CastTo(updates, for_bools) : Widen(updates)), updates.dtype());
}

}  // namespace smelt::formula
