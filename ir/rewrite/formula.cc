#include "ir/rewrite/formula.h"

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

}  // namespace smelt::formula
