#include <algorithm>
#include <string>
#include <utility>

#include "ir/shapes/axes.h"
#include "ir/shapes/border.h"
#include "ir/shapes/rules.h"

namespace smelt {
namespace {

// The number of items in the first of these lists that is given, or else `otherwise`.
int64_t ListedCount(ShapeContext& node, std::initializer_list<Attr> lists, int64_t otherwise) {
  for (const Attr attr : lists) {
    if (const Shape* list = node.attributes().Find<Shape>(attr)) return std::ssize(*list);
  }
  return otherwise;
}

// By default the last `count`.
absl::StatusOr<Axes> ListedAxes(ShapeContext& node, int64_t count) {
  const TensorType& x = node.operand(0);
  if (count > x.rank())
    return UserError("it lists ", count, " sizes, but ", ToString(x), " has fewer axes");
  node.Default(Attr::kAxes, AxisRange(x.rank() - count, x.rank()));
  return node.DistinctAxes(Attr::kAxes, x.rank());
}

// A number from `least` up for each axis. That is also the default.
template <typename List>
absl::StatusOr<List> ForEachAxis(ShapeContext& node, Attr attr, const Axes& axes, int64_t least) {
  List list = node.Default(attr, List(axes.size(), least));
  if (list.size() != axes.size())
    return UserError(Quoted(Name(attr)), " must have one number for each of the ", axes.size(),
                     " axes; found ", list.size());
  for (const auto& item : list) {
    SMELT_RETURN_IF_ERROR(node.CheckAtMost(least, item, [&] {
      return absl::StrCat("each of ", Quoted(Name(attr)), " must be ", least, " or more; found ",
                          Dim(item).ToString());
    }));
  }
  return list;
}

absl::StatusOr<Shape> PaddedShape(ShapeContext& node, const Axes& axes) {
  SMELT_ASSIGN_OR_RETURN(const Shape before, ForEachAxis<Shape>(node, Attr::kBefore, axes, 0));
  SMELT_ASSIGN_OR_RETURN(const Shape after, ForEachAxis<Shape>(node, Attr::kAfter, axes, 0));
  Shape shape = node.operand(0).shape;
  for (size_t i = 0; i < axes.size(); ++i) shape[axes[i]] += before[i] + after[i];
  return shape;
}

// `shape`, with the number of windows on each of `axes`.
absl::StatusOr<Shape> CountWindows(ShapeContext& node, Shape shape, const Axes& axes,
                                   const Shape& sizes) {
  SMELT_ASSIGN_OR_RETURN(const Axes steps, ForEachAxis<Axes>(node, Attr::kSteps, axes, 1));
  SMELT_ASSIGN_OR_RETURN(const Axes dilations, ForEachAxis<Axes>(node, Attr::kDilations, axes, 1));
  for (size_t i = 0; i < axes.size(); ++i) {
    Dim& size = shape[axes[i]];
    const Dim span = ((sizes[i] - 1) * dilations[i]) + 1;
    SMELT_RETURN_IF_ERROR(
        node.CheckAtMost(1, sizes[i], [] { return "a window must have at least one element"; }));
    SMELT_RETURN_IF_ERROR(node.CheckAtMost(span, size, [&] {
      return absl::StrCat("a window that spans ", span.ToString(), " elements does not fit in the ",
                          size.ToString(), " of axis ", axes[i]);
    }));
    size = Max(size - span + steps[i], 0) / steps[i];
  }
  return shape;
}

absl::StatusOr<Axes> WindowAxes(ShapeContext& node) {
  SMELT_ASSIGN_OR_RETURN(const Shape sizes, node.Required<Shape>(Attr::kSizes));
  SMELT_ASSIGN_OR_RETURN(Axes axes, ListedAxes(node, std::ssize(sizes)));
  SMELT_RETURN_IF_ERROR(ForEachAxis<Shape>(node, Attr::kSizes, axes, 1).status());
  return axes;
}

}  // namespace

absl::StatusOr<TensorType> InferPad(ShapeContext& node) {
  const TensorType& x = node.operand(0);
  SMELT_ASSIGN_OR_RETURN(
      const Axes axes,
      ListedAxes(node, ListedCount(node, {Attr::kBefore, Attr::kAfter}, x.rank())));
  SMELT_ASSIGN_OR_RETURN(Shape shape, PaddedShape(node, axes));
  SMELT_RETURN_IF_ERROR(node.Word(Attr::kMode, kBorderNames).status());
  if (BorderOf(node.attributes()) == Border::kConstant) {
    node.Default(Attr::kFill, Scalar(int64_t{0}));
    SMELT_RETURN_IF_ERROR(node.Element(Attr::kFill, x.dtype));
    return TensorType{x.dtype, std::move(shape)};
  }
  if (node.attributes().Has(Attr::kFill)) return UserError(R"(only constant padding has a "fill")");
  for (const int64_t axis : axes) {
    SMELT_RETURN_IF_ERROR(node.CheckAtMost(Min(shape[axis] - x.shape[axis], 1), x.shape[axis], [&] {
      return absl::StrCat("axis ", axis, " of ", ToString(x),
                          " is empty, so only a constant can pad it");
    }));
  }
  return TensorType{x.dtype, std::move(shape)};
}

absl::StatusOr<TensorType> InferWindow(ShapeContext& node) {
  const TensorType& x = node.operand(0);
  SMELT_ASSIGN_OR_RETURN(const Axes axes, WindowAxes(node));
  const Shape sizes = node.attributes().Get<Shape>(Attr::kSizes);
  SMELT_ASSIGN_OR_RETURN(Shape shape, CountWindows(node, x.shape, axes, sizes));
  shape.insert(shape.end(), sizes.begin(), sizes.end());
  return TensorType{x.dtype, std::move(shape)};
}

absl::StatusOr<TensorType> InferShear(ShapeContext& node) {
  TensorType type = node.operand(0);
  SMELT_ASSIGN_OR_RETURN(const Axes given, node.Required<Axes>(Attr::kAxes));
  const auto first_tap = static_cast<int>(type.rank() - std::ssize(given));
  SMELT_ASSIGN_OR_RETURN(const Axes axes, node.DistinctAxes(Attr::kAxes, first_tap));
  SMELT_ASSIGN_OR_RETURN(const Axes dilations, ForEachAxis<Axes>(node, Attr::kDilations, axes, 1));
  for (size_t i = 0; i < axes.size(); ++i) {
    Dim& size = type.shape[axes[i]];
    size += (1 - type.shape[first_tap + i]) * dilations[i];
    SMELT_RETURN_IF_ERROR(node.CheckAtMost(0, size, [] { return "its taps reach past the end"; }));
  }
  return type;
}

absl::StatusOr<TensorType> InferPool(ShapeContext& node) {
  SMELT_ASSIGN_OR_RETURN(const Axes axes, WindowAxes(node));
  const Shape sizes = node.attributes().Get<Shape>(Attr::kSizes);
  SMELT_ASSIGN_OR_RETURN(const Shape padded, PaddedShape(node, axes));
  SMELT_ASSIGN_OR_RETURN(Shape shape, CountWindows(node, padded, axes, sizes));
  SMELT_ASSIGN_OR_RETURN(const std::string reduction,
                         node.Word(Attr::kReduction, {"max", "min", "mean", "sum"}));
  return TensorType{ReducedDType(*FindDifferentiableReduction(reduction), node.operand(0).dtype),
                    std::move(shape)};
}

absl::StatusOr<TensorType> InferConvolution(ShapeContext& node) {
  const TensorType& x = node.operand(0);
  const TensorType& weights = node.operand(1);
  if (x.rank() < 3 || x.rank() != weights.rank())
    return UserError(
        "expected x[batch, channel, ...] and weights[out, channel / groups, ...] of one rank, 3 or "
        "more; found ",
        ToString(x), " and ", ToString(weights));
  node.Default(Attr::kGroups, Dim(1));
  SMELT_ASSIGN_OR_RETURN(const Dim groups, node.SizeFrom(Attr::kGroups, 1));
  const auto message = [&] {
    return absl::StrCat("the channels of ", ToString(x), " and of the weights ", ToString(weights),
                        " do not make ", groups.ToString(), " equal group(s)");
  };
  SMELT_RETURN_IF_ERROR(node.Unify(x.shape[1], weights.shape[1] * groups, message).status());
  SMELT_RETURN_IF_ERROR(
      node.Unify(weights.shape[0], weights.shape[0] / groups * groups, message).status());
  const Axes axes = AxisRange(2, x.rank());
  SMELT_ASSIGN_OR_RETURN(const Shape padded, PaddedShape(node, axes));
  SMELT_ASSIGN_OR_RETURN(Shape shape,
                         CountWindows(node, padded, axes, SizesOf(weights.shape, axes)));
  shape[1] = weights.shape[0];
  return TensorType{x.dtype, std::move(shape)};
}

}  // namespace smelt
