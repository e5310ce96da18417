#include <algorithm>
#include <utility>

#include "ir/shapes/axes.h"
#include "ir/shapes/rules.h"

namespace smelt {
namespace {

constexpr double kDefaultEpsilon = 1e-5;

absl::StatusOr<TensorType> InferSoftmax(ShapeContext& node) {
  const TensorType& x = node.operand(0);
  SMELT_RETURN_IF_ERROR(node.Axis(x.rank(), -1).status());
  if (node.operand_count() > 1) SMELT_RETURN_IF_ERROR(node.BroadcastsTo(1, "the mask", x.shape));
  return x;
}

absl::StatusOr<TensorType> InferNorm(ShapeContext& node) {
  const TensorType& x = node.operand(0);
  SMELT_RETURN_IF_ERROR(node.Axis(x.rank(), -1).status());
  SMELT_RETURN_IF_ERROR(node.NonNegativeNumber(Attr::kEpsilon, kDefaultEpsilon).status());
  for (int i = 1; i < node.operand_count(); ++i) {
    SMELT_RETURN_IF_ERROR(node.BroadcastsTo(i, i == 1 ? "the scale" : "the bias", x.shape));
  }
  return x;
}

absl::StatusOr<TensorType> InferProduct(ShapeContext& node) {
  const TensorType& a = node.operand(0);
  const TensorType& b = node.operand(1);
  const auto both = [&] { return absl::StrCat(ToString(a), " and ", ToString(b)); };
  if (node.op() == Composite::kDot && (a.rank() != 1 || b.rank() != 1)) {
    return UserError("expected two vectors; found ", both(), R"( ("matmul" takes matrices))");
  }
  if (a.rank() == 0 || b.rank() == 0) return UserError("expected no scalar; found ", both());
  const Dim& a_inner = a.shape.back();
  const Dim& b_inner = b.shape[std::max(b.rank() - 2, 0)];
  const auto message = [&] {
    return absl::StrCat("the inner sizes of ", both(), " differ: ", a_inner.ToString(), " against ",
                        b_inner.ToString());
  };
  SMELT_RETURN_IF_ERROR(node.Unify(a_inner, b_inner, message).status());
  const auto batch = [](const TensorType& x) {
    return SizesOf(x.shape, AxisRange(0, x.rank() - 2));
  };
  SMELT_ASSIGN_OR_RETURN(Shape shape, node.Broadcast(batch(a), batch(b), 0, 1));
  if (a.rank() > 1) shape.push_back(a.shape[a.rank() - 2]);
  if (b.rank() > 1) shape.push_back(b.shape.back());
  return TensorType{a.dtype, std::move(shape)};
}

absl::StatusOr<TensorType> InferSqueeze(ShapeContext& node) {
  const TensorType& x = node.operand(0);
  Axes ones = AxisRange(0, x.rank());
  std::erase_if(ones, [&](int64_t axis) { return x.shape[axis] != 1; });
  node.Default(Attr::kAxes, ones);
  SMELT_ASSIGN_OR_RETURN(const Axes axes, node.SortedAxes(x.rank()));
  for (const int64_t axis : axes) {
    const auto message = [&] {
      return absl::StrCat("axis ", axis, " of ", ToString(x), " must have size 1");
    };
    SMELT_RETURN_IF_ERROR(node.Unify(x.shape[axis], 1, message).status());
  }
  TensorType type{x.dtype, ReducedShape(x.shape, axes, false)};
  if (!node.attributes().Holds(Attr::kStrict)) return type;
  for (const Dim& size : type.shape) {
    node.RequireAtMost(IsOne(size), 0, [&] {
      return absl::StrCat("the size ", size.ToString(), " of ", ToString(x),
                          " is 1, and removing it would change the rank; name the axes to remove");
    });
  }
  return type;
}

absl::StatusOr<TensorType> InferStretch(ShapeContext& node) {
  const TensorType& x = node.operand(0);
  SMELT_ASSIGN_OR_RETURN(Shape shape, node.Sizes());
  const auto message = [&] {
    return absl::StrCat(ToString(x), " does not broadcast to ", ShapeText(shape));
  };
  if (x.shape.size() > shape.size()) return UserError(message(), ": it has more axes");
  const Shape own = PadToRank(x.shape, static_cast<int>(shape.size()));
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Dim stretched = own[axis] + (IsOne(own[axis]) * (shape[axis] - own[axis]));
    SMELT_RETURN_IF_ERROR(node.Unify(stretched, shape[axis], message).status());
  }
  return TensorType{x.dtype, std::move(shape)};
}

absl::StatusOr<TensorType> InferUnsqueeze(ShapeContext& node) {
  TensorType type = node.operand(0);
  SMELT_ASSIGN_OR_RETURN(const Axes given, node.Required<Axes>(Attr::kAxes));
  if (given.size() > kMaxRank) return UserError("a tensor may have ", kMaxRank, " axes at most");
  SMELT_ASSIGN_OR_RETURN(const Axes axes,
                         node.SortedAxes(type.rank() + static_cast<int>(given.size())));
  for (const int64_t axis : axes) type.shape.insert(type.shape.begin() + axis, 1);
  return type;
}

}  // namespace

absl::StatusOr<TensorType> InferComposite(ShapeContext& node) {
  switch (node.op().composite()) {
    case Composite::kSoftmax:
    case Composite::kLogSoftmax:
      return InferSoftmax(node);
    case Composite::kLayerNorm:
    case Composite::kRmsNorm:
      return InferNorm(node);
    case Composite::kDot:
    case Composite::kMatmul:
      return InferProduct(node);
    case Composite::kEinsum:
      return InferEinsum(node);
    case Composite::kConvolution:
      return InferConvolution(node);
    case Composite::kPool:
      return InferPool(node);
    case Composite::kGatherPoints:
      return InferGatherPoints(node);
    case Composite::kScatter:
      return InferScatterInto(node);
    case Composite::kTopK:
    case Composite::kArgTopK:
      return InferTopK(node);
    case Composite::kMedian:
    case Composite::kQuantile:
      return InferQuantile(node);
    case Composite::kSearchSorted:
      return InferSearchSorted(node);
    case Composite::kGroupSum:
    case Composite::kGroupMean:
    case Composite::kGroupVariance:
    case Composite::kGroupMin:
    case Composite::kGroupMax:
    case Composite::kGroupCount:
      return InferGrouped(node);
    case Composite::kBin:
    case Composite::kHistogram:
      return InferBins(node);
    case Composite::kStretch:
      return InferStretch(node);
    case Composite::kSqueeze:
      return InferSqueeze(node);
    case Composite::kUnsqueeze:
      break;
  }
  return InferUnsqueeze(node);
}

}  // namespace smelt
