#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "ir/shapes/axes.h"
#include "ir/shapes/rules.h"

namespace smelt {
namespace {

// Bins are counted in f64.
constexpr int64_t kMostBins = int64_t{1} << 48;

DType GroupedDType(Composite op, DType data) {
  if (op == Composite::kGroupCount) return DType::kI64;
  if (op == Composite::kGroupMin || op == Composite::kGroupMax) return data;
  return ReducedDType(op == Composite::kGroupSum ? ReduceKind::kSum : ReduceKind::kMean, data);
}

}  // namespace

absl::StatusOr<TensorType> InferGrouped(ShapeContext& node) {
  const TensorType& x = node.operand(0);
  const TensorType& labels = node.operand(1);
  SMELT_ASSIGN_OR_RETURN(const int64_t axis, node.Axis(x.rank(), 0));
  SMELT_ASSIGN_OR_RETURN(const Dim groups, node.SizeFrom(Attr::kGroups, 0));
  if (node.op() == Composite::kGroupVariance)
    SMELT_RETURN_IF_ERROR(node.NonNegativeNumber(Attr::kDdof, 0).status());
  if (labels.rank() != 1 && labels.rank() != x.rank())
    return UserError("the labels must be a vector, or have the rank of ", ToString(x), "; found ",
                     ToString(labels));
  SMELT_RETURN_IF_ERROR(
      node.BroadcastsTo(1, "the labels", labels.rank() == 1 ? Shape{x.shape[axis]} : x.shape));
  if (node.operand_count() > 2) SMELT_RETURN_IF_ERROR(node.BroadcastsTo(2, "the mask", x.shape));
  if (groups.constant().value_or(0) == 0)
    node.RequireAtMost(Min(ElementCount(x.shape), 1), groups,
                       [] { return "there are no groups, so every label is out of range"; });
  TensorType type{GroupedDType(node.op().composite(), x.dtype), x.shape};
  type.shape[axis] = groups;
  return type;
}

absl::StatusOr<TensorType> InferBins(ShapeContext& node) {
  SMELT_ASSIGN_OR_RETURN(const int64_t bins, node.Required<int64_t>(Attr::kBins));
  if (bins < 1 || bins > kMostBins)
    return UserError(R"("bins" must be from 1 to 2^48; found )", bins);
  for (const Attr bound : {Attr::kMin, Attr::kMax})
    SMELT_RETURN_IF_ERROR(node.Required<Scalar>(bound).status());
  SMELT_ASSIGN_OR_RETURN(const double low, node.FiniteNumber(Attr::kMin, 0));
  SMELT_ASSIGN_OR_RETURN(const double high, node.FiniteNumber(Attr::kMax, 0));
  if (low >= high || !std::isfinite(high - low) ||
      !std::isfinite(static_cast<double>(bins) / (high - low)))
    return UserError(
        R"("min" must be below "max", by a width that f64 can divide into bins; found )", low,
        " and ", high);
  return TensorType{DType::kI64,
                    node.op() == Composite::kBin ? node.operand(0).shape : Shape{bins}};
}

}  // namespace smelt
