#include <utility>

#include "ir/shapes/axes.h"
#include "ir/shapes/rules.h"

namespace smelt {

absl::StatusOr<TensorType> InferSort(ShapeContext& node) {
  TensorType type = node.operand(0);
  SMELT_ASSIGN_OR_RETURN(const int64_t axis, node.Axis(type.rank(), -1));
  node.Default(Attr::kDescending, false);
  if (const Dim* length = node.attributes().Find<Dim>(Attr::kLength)) type.shape[axis] = *length;
  if (node.op() == SortKind::kIndices) type.dtype = DType::kI64;
  return type;
}

absl::StatusOr<TensorType> InferTopK(ShapeContext& node) {
  const TensorType& x = node.operand(0);
  SMELT_ASSIGN_OR_RETURN(const int64_t axis, node.Axis(x.rank(), -1));
  SMELT_ASSIGN_OR_RETURN(const Dim k, node.SizeFrom(Attr::kK, 0));
  node.Default(Attr::kSmallest, false);
  SMELT_RETURN_IF_ERROR(node.CheckAtMost(k, x.shape[axis], [&] {
    return absl::StrCat("axis ", axis, " of ", ToString(x), " has fewer elements than k, which is ",
                        k.ToString());
  }));
  TensorType type{node.op() == Composite::kTopK ? x.dtype : DType::kI64, x.shape};
  type.shape[axis] = k;
  return type;
}

absl::StatusOr<TensorType> InferQuantile(ShapeContext& node) {
  const TensorType& x = node.operand(0);
  node.Default(Attr::kAxes, AxisRange(0, x.rank()));
  SMELT_ASSIGN_OR_RETURN(const Axes axes, node.SortedAxes(x.rank()));
  if (node.op() == Composite::kQuantile) {
    SMELT_RETURN_IF_ERROR(node.Required<Scalar>(Attr::kQ).status());
    SMELT_ASSIGN_OR_RETURN(const double q, node.FiniteNumber(Attr::kQ, 0));
    if (q < 0 || q > 1) return UserError(R"("q" must be from 0 to 1; found )", q);
  }
  return TensorType{ReducedDType(ReduceKind::kMean, x.dtype),
                    ReducedShape(x.shape, axes, node.Default(Attr::kKeepDims, false))};
}

absl::StatusOr<TensorType> InferSearchSorted(ShapeContext& node) {
  const TensorType& sorted = node.operand(0);
  const TensorType& x = node.operand(1);
  node.Default(Attr::kRight, false);
  if (sorted.rank() == 1) return TensorType{DType::kI64, x.shape};
  if (sorted.rank() == 0 || sorted.rank() != x.rank())
    return UserError("the sorted elements must be a vector, or have the rank of ", ToString(x),
                     "; found ", ToString(sorted));
  SMELT_ASSIGN_OR_RETURN(
      Shape shape,
      node.Broadcast(ReducedShape(sorted.shape, {sorted.rank() - 1}, true), x.shape, 0, 1));
  return TensorType{DType::kI64, std::move(shape)};
}

}  // namespace smelt
