#include <algorithm>
#include <cstdlib>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "ir/shapes/axes.h"
#include "ir/shapes/inference.h"
#include "ir/shapes/rules.h"

namespace smelt {
namespace {

// The size that -1 stands for in `to`. Common symbolic sizes cancel first, so that [n,4] to [n,-1]
// gives 4 even where n is 0.
absl::StatusOr<Dim> InferredSize(ShapeContext& node, Shape from, const Shape& to) {
  Dim known = 1;
  for (const Dim& dim : to) {
    const auto same = std::ranges::find(from, dim);
    if (same != from.end() && !dim.is_constant()) {
      from.erase(same);
    } else if (dim != -1) {
      known *= dim;
    }
  }
  const auto message = [&] {
    return absl::StrCat("the -1 in shape ", ShapeText(to), " is ambiguous beside a size of 0");
  };
  if (known == 0) return UserError(message());
  node.RequireAtMost(1, known, message);
  return ElementCount(from) / known;
}

// A slice's bound as Python reads it: from the end if negative, then held from `lowest` to
// `lowest + size`.
Dim ResolveBound(const Dim& bound, const Dim& size, int64_t lowest) {
  // No axis is this long. Exporters write such a bound to mean "to the end".
  constexpr int64_t kEndless = std::numeric_limits<int64_t>::max() / 2;
  if (bound.constant().value_or(0) > kEndless) return size + lowest;
  if (bound.constant().value_or(0) < -kEndless) return lowest;
  if (bound.IsNonNegative()) return Min(bound, size + lowest);
  if ((-1 - bound).IsNonNegative()) return Max(bound + size, lowest);
  const Dim is_negative = Min(Max(0 - bound, 0), 1);
  return Min(Max(bound + is_negative * size, lowest), size + lowest);
}

// Replaces Python's `start` and `stop` by the first index and the length.
void ResolveSlice(Attributes& attributes, const Dim& size, int64_t step) {
  const auto resolve = [&](Attr attr, const Dim& fallback) {
    const Dim* bound = attributes.Find<Dim>(attr);
    return bound == nullptr ? fallback : ResolveBound(*bound, size, step > 0 ? 0 : -1);
  };
  const Dim start = resolve(Attr::kStart, step > 0 ? 0 : size - 1);
  const Dim stop = resolve(Attr::kStop, step > 0 ? size : -1);
  // A start past the end gives no elements either way. Left unclamped, it keeps `size` from
  // standing twice in the length, which would double with each slice of a chain.
  const Dim* given = attributes.Find<Dim>(Attr::kStart);
  const bool is_small = given != nullptr && given->IsNonNegative() &&
                        given->constant().value_or(0) <= std::numeric_limits<int32_t>::max();
  const Dim distance = Max(step > 0 ? stop - (is_small ? *given : start) : start - stop, 0);
  // Only a chain can grow. A first slice keeps its form, which saved states depend on.
  const bool is_in_chain = IsClamped(size);
  const int64_t stride = std::abs(step);
  attributes.Set(Attr::kStart, is_in_chain ? Flattened(start) : start);
  attributes.Set(Attr::kLength, is_in_chain ? Flattened(Flattened(distance) + stride - 1, stride)
                                            : CeilDiv(distance, stride));
  attributes.Erase(Attr::kStop);
}

}  // namespace

absl::StatusOr<TensorType> InferReshape(ShapeContext& node) {
  const TensorType& x = node.operand(0);
  SMELT_ASSIGN_OR_RETURN(const Shape given, node.Required<Shape>(Attr::kShape));
  if (std::ranges::count(given, Dim(-1)) > 1) {
    return UserError("shape ", ShapeText(given), " has more than one -1");
  }
  TensorType type{x.dtype, given};
  const auto unknown = std::ranges::find(type.shape, Dim(-1));
  if (unknown != type.shape.end()) {
    SMELT_ASSIGN_OR_RETURN(*unknown, InferredSize(node, x.shape, given));
    node.attributes().Set(Attr::kShape, type.shape);
  }
  SMELT_RETURN_IF_ERROR(node.Sizes().status());
  SMELT_RETURN_IF_ERROR(CheckSizes(type));
  const Dim count = ElementCount(x.shape);
  const auto message = [&] {
    return absl::StrCat("the ", count.ToString(), " elements of ", ToString(x),
                        " do not fill shape ", ShapeText(given),
                        unknown == type.shape.end()
                            ? ", which has " + ElementCount(given).ToString()
                            : ": they are not divisible by its other sizes");
  };
  SMELT_RETURN_IF_ERROR(node.Unify(count, ElementCount(type.shape), message).status());
  return type;
}

absl::StatusOr<TensorType> InferTranspose(ShapeContext& node) {
  const TensorType& x = node.operand(0);
  Axes reversed = AxisRange(0, x.rank());
  std::ranges::reverse(reversed);
  const size_t count = node.Default(Attr::kPerm, reversed).size();
  if (count != x.rank()) {
    return UserError(R"("perm" must name all )", x.rank(), " axes of ", ToString(x), "; found ",
                     count);
  }
  SMELT_ASSIGN_OR_RETURN(const Axes perm, node.DistinctAxes(Attr::kPerm, x.rank()));
  return TensorType{x.dtype, SizesOf(x.shape, perm)};
}

absl::StatusOr<TensorType> InferBroadcastTo(ShapeContext& node) {
  SMELT_ASSIGN_OR_RETURN(Shape shape, node.Sizes());
  SMELT_RETURN_IF_ERROR(node.BroadcastsTo(0, "the operand", shape));
  return TensorType{node.operand(0).dtype, std::move(shape)};
}

absl::StatusOr<TensorType> InferSlice(ShapeContext& node) {
  // A longer step takes one element too, of any axis that can be stepped through at all. The cap
  // keeps a step times a length, or times a short stride, from overflowing.
  constexpr int64_t kLongestStep = int64_t{1} << 48;
  TensorType type = node.operand(0);
  SMELT_ASSIGN_OR_RETURN(const int64_t axis, node.Axis(type.rank(), 0));
  const int64_t step =
      std::clamp(node.Default<int64_t>(Attr::kStep, 1), -kLongestStep, kLongestStep);
  if (step == 0) return UserError(R"("step" must not be 0)");
  Attributes& attributes = node.attributes();
  if (!attributes.Has(Attr::kLength)) ResolveSlice(attributes, type.shape[axis], step);
  SMELT_ASSIGN_OR_RETURN(const Dim start, node.Required<Dim>(Attr::kStart));
  if (!start.valid()) return UserError(R"("start" )", start.fault());
  type.shape[axis] = attributes.Get<Dim>(Attr::kLength);
  attributes.Set(Attr::kStep, type.shape[axis].constant().value_or(2) < 2 ? int64_t{1} : step);
  return type;
}

absl::StatusOr<TensorType> InferConcat(ShapeContext& node) {
  TensorType type = node.operand(0);
  SMELT_ASSIGN_OR_RETURN(const int64_t axis, node.Axis(type.rank(), 0));
  for (int i = 1; i < node.operand_count(); ++i) {
    const TensorType& part = node.operand(i);
    const auto subject = [&] {
      return absl::StrCat("shapes ", ToString(node.operand(0)), " and ", ToString(part),
                          " cannot be joined along axis ", axis, ": ");
    };
    if (part.rank() != type.rank()) return UserError(subject(), "their ranks differ");
    for (const int64_t other : OtherAxes({axis}, type.rank())) {
      Dim& size = type.shape[other];
      const auto message = [&] {
        return absl::StrCat(subject(), size.ToString(), " against ", part.shape[other].ToString(),
                            " on axis ", other);
      };
      SMELT_ASSIGN_OR_RETURN(size, node.Unify(size, part.shape[other], message));
    }
    type.shape[axis] += part.shape[axis];
  }
  type.shape[axis] = Flattened(type.shape[axis]);
  return type;
}

}  // namespace smelt
