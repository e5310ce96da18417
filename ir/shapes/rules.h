#ifndef SMELT_IR_SHAPES_RULES_H_
#define SMELT_IR_SHAPES_RULES_H_

#include "absl/status/statusor.h"
#include "ir/shapes/context.h"

// The shape rule of each kind of op. The number and dtypes of the operands, and the names and kinds
// of the attributes, have been checked against the op table before a rule runs.
namespace smelt {

// sources.cc
absl::StatusOr<TensorType> InferConstant(ShapeContext& node);
absl::StatusOr<TensorType> InferIota(ShapeContext& node);
absl::StatusOr<TensorType> InferDim(ShapeContext& node);

// elementwise.cc
absl::StatusOr<TensorType> InferElementwise(ShapeContext& node);

// reductions.cc
DType ReducedDType(ReduceKind kind, DType data);
absl::StatusOr<TensorType> InferReduce(ShapeContext& node);
absl::StatusOr<TensorType> InferScan(ShapeContext& node);
absl::StatusOr<TensorType> InferReduceGrad(ShapeContext& node);
absl::StatusOr<TensorType> InferGrad(ShapeContext& node);

// composites.cc
absl::StatusOr<TensorType> InferComposite(ShapeContext& node);

// views.cc
absl::StatusOr<TensorType> InferReshape(ShapeContext& node);
absl::StatusOr<TensorType> InferTranspose(ShapeContext& node);
absl::StatusOr<TensorType> InferBroadcastTo(ShapeContext& node);
absl::StatusOr<TensorType> InferSlice(ShapeContext& node);
absl::StatusOr<TensorType> InferConcat(ShapeContext& node);

// indexing.cc
absl::StatusOr<TensorType> InferGather(ShapeContext& node);
absl::StatusOr<TensorType> InferTakeAlongAxis(ShapeContext& node);
absl::StatusOr<TensorType> InferGatherPoints(ShapeContext& node);
absl::StatusOr<TensorType> InferScatter(ShapeContext& node);
absl::StatusOr<TensorType> InferScatterInto(ShapeContext& node);

// groups.cc
absl::StatusOr<TensorType> InferGrouped(ShapeContext& node);
absl::StatusOr<TensorType> InferBins(ShapeContext& node);

// order.cc
absl::StatusOr<TensorType> InferSort(ShapeContext& node);
absl::StatusOr<TensorType> InferTopK(ShapeContext& node);
absl::StatusOr<TensorType> InferQuantile(ShapeContext& node);
absl::StatusOr<TensorType> InferSearchSorted(ShapeContext& node);

// windows.cc
absl::StatusOr<TensorType> InferPad(ShapeContext& node);
absl::StatusOr<TensorType> InferWindow(ShapeContext& node);
absl::StatusOr<TensorType> InferShear(ShapeContext& node);
absl::StatusOr<TensorType> InferPool(ShapeContext& node);
absl::StatusOr<TensorType> InferConvolution(ShapeContext& node);

// equation.cc
absl::StatusOr<TensorType> InferEinsum(ShapeContext& node);

}  // namespace smelt

#endif  // SMELT_IR_SHAPES_RULES_H_
