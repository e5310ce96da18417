#include <algorithm>
#include <string>
#include <utility>

#include "ir/shapes/axes.h"
#include "ir/shapes/rules.h"

namespace smelt {
namespace {

// Generated code replaces a bad index by 0 while it reports it, so that element must exist.
void RequireSomethingToIndex(ShapeContext& node, const TensorType& data, int64_t axis,
                             const Shape& result) {
  if (data.shape[axis].constant().value_or(0) > 0) return;
  node.RequireAtMost(Min(ElementCount(result), 1), data.shape[axis], [&] {
    return absl::StrCat("axis ", axis, " of ", ToString(data),
                        " is empty, so every index is out of range");
  });
}

absl::Status CheckEqualRanks(const TensorType& data, const TensorType& indices) {
  if (data.rank() == indices.rank()) return absl::OkStatus();
  return UserError("the data and the indices must have one rank; found ", ToString(data), " and ",
                   ToString(indices));
}

}  // namespace

absl::StatusOr<TensorType> InferGather(ShapeContext& node) {
  const TensorType& data = node.operand(0);
  const Shape& indices = node.operand(1).shape;
  SMELT_ASSIGN_OR_RETURN(const int64_t axis, node.Axis(data.rank(), 0));
  Shape shape = ReducedShape(data.shape, {axis}, false);
  shape.insert(shape.begin() + axis, indices.begin(), indices.end());
  RequireSomethingToIndex(node, data, axis, shape);
  return TensorType{data.dtype, std::move(shape)};
}

absl::StatusOr<TensorType> InferTakeAlongAxis(ShapeContext& node) {
  const TensorType& data = node.operand(0);
  const TensorType& indices = node.operand(1);
  SMELT_RETURN_IF_ERROR(CheckEqualRanks(data, indices));
  SMELT_ASSIGN_OR_RETURN(const int64_t axis, node.Axis(data.rank(), 0));
  SMELT_ASSIGN_OR_RETURN(
      Shape shape, node.Broadcast(ReducedShape(data.shape, {axis}, true), indices.shape, 0, 1));
  RequireSomethingToIndex(node, data, axis, shape);
  return TensorType{data.dtype, std::move(shape)};
}

absl::StatusOr<TensorType> InferScatter(ShapeContext& node) {
  const TensorType& updates = node.operand(0);
  TensorType type{updates.dtype};
  SMELT_ASSIGN_OR_RETURN(type.shape, node.Sizes());
  SMELT_RETURN_IF_ERROR(CheckEqualRanks(updates, node.operand(1)));
  SMELT_RETURN_IF_ERROR(CheckEqualRanks(type, node.operand(1)));
  SMELT_RETURN_IF_ERROR(node.BroadcastsTo(1, "the indices", updates.shape));
  SMELT_ASSIGN_OR_RETURN(const int64_t axis, node.Axis(type.rank(), 0));
  for (const int64_t other : OtherAxes({axis}, type.rank())) {
    const auto message = [&] {
      return absl::StrCat("the updates ", ToString(updates), " and the result ", ToString(type),
                          " differ on axis ", other);
    };
    SMELT_RETURN_IF_ERROR(node.Unify(updates.shape[other], type.shape[other], message).status());
  }
  RequireSomethingToIndex(node, type, axis, updates.shape);
  return type;
}

absl::StatusOr<TensorType> InferGatherPoints(ShapeContext& node) {
  const TensorType& data = node.operand(0);
  const int count = node.operand_count() - 1;
  SMELT_ASSIGN_OR_RETURN(const int64_t axis, node.Axis(data.rank(), 0));
  if (axis + count > data.rank())
    return UserError("there are ", count, " arrays of indices, but ", ToString(data), " has only ",
                     data.rank() - axis, " from axis ", axis, " on");
  Shape points;
  for (int i = 1; i <= count; ++i) {
    SMELT_ASSIGN_OR_RETURN(points,
                           node.Broadcast(points, node.operand(i).shape, std::max(i - 1, 1), i));
  }
  const Axes indexed = AxisRange(axis, axis + count);
  Shape shape = ReducedShape(data.shape, indexed, false);
  shape.insert(shape.begin() + axis, points.begin(), points.end());
  for (int i = 0; i < count; ++i)
    RequireSomethingToIndex(node, data, indexed[i], node.operand(i + 1).shape);
  return TensorType{data.dtype, std::move(shape)};
}

absl::StatusOr<TensorType> InferScatterInto(ShapeContext& node) {
  const TensorType& data = node.operand(0);
  const TensorType& indices = node.operand(1);
  SMELT_RETURN_IF_ERROR(CheckEqualRanks(data, indices));
  SMELT_ASSIGN_OR_RETURN(const int64_t axis, node.Axis(data.rank(), 0));
  SMELT_ASSIGN_OR_RETURN(const std::string reduction,
                         node.Word(Attr::kReduction, {"set", "sum", "min", "max"}));
  if (IsComplex(data.dtype) && reduction != "set" && reduction != "sum")
    return UserError("complex numbers have no ", reduction);
  Shape updated = data.shape;
  updated[axis] = indices.shape[axis];
  SMELT_RETURN_IF_ERROR(node.BroadcastsTo(1, "the indices", updated));
  SMELT_RETURN_IF_ERROR(node.BroadcastsTo(2, "the updates", updated));
  RequireSomethingToIndex(node, data, axis, updated);
  return data;
}

}  // namespace smelt
