#include <utility>

#include "ir/shapes/rules.h"

namespace smelt {
namespace {

// The dtype in which `iota` and `dim` count.
absl::StatusOr<DType> CountingDType(ShapeContext& node) {
  const DType dtype = node.Default(Attr::kDType, DType::kI64);
  if (IsInteger(dtype) || IsFloat(dtype)) return dtype;
  return UserError("expected an integer or real float dtype; found ", Name(dtype));
}

}  // namespace

absl::StatusOr<TensorType> InferConstant(ShapeContext& node) {
  SMELT_ASSIGN_OR_RETURN(const Tensor value, node.Required<Tensor>(Attr::kValue));
  TensorType type = value.type();
  const DType declared = node.Default(Attr::kDType, value.dtype);
  if (declared != value.dtype) {
    return UserError("its dtype is ", Name(declared), ", but its value is ", ToString(type));
  }
  node.attributes().Erase(Attr::kDType);
  if (!node.attributes().Has(Attr::kShape)) return type;
  SMELT_ASSIGN_OR_RETURN(Shape shape, node.Sizes());
  if (shape == type.shape) {
    node.attributes().Erase(Attr::kShape);
  } else if (value.rank() > 0) {
    return UserError("its shape is ", ShapeText(shape), ", but its value is ", ToString(type));
  }
  return TensorType{value.dtype, std::move(shape)};
}

absl::StatusOr<TensorType> InferIota(ShapeContext& node) {
  TensorType type;
  SMELT_ASSIGN_OR_RETURN(type.dtype, CountingDType(node));
  SMELT_ASSIGN_OR_RETURN(type.shape, node.Sizes());
  SMELT_RETURN_IF_ERROR(node.Axis(type.rank(), 0).status());
  return type;
}

absl::StatusOr<TensorType> InferDim(ShapeContext& node) {
  SMELT_RETURN_IF_ERROR(node.Axis(node.operand(0).rank(), std::nullopt).status());
  SMELT_ASSIGN_OR_RETURN(const DType dtype, CountingDType(node));
  return TensorType{dtype, {}};
}

}  // namespace smelt
