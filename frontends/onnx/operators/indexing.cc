#include <limits>
#include <numeric>
#include <optional>

#include "frontends/onnx/operators/operators.h"
#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"
#include "ir/types/status.h"

namespace smelt::onnx_import {
namespace {

using namespace formula;  // NOLINT(google-build-using-namespace): these files are formulae.

// For each element of a matrix, how far above the main diagonal it lies.
NodeRef Diagonals(Emitter& emitter, const Shape& matrix) {
  return Positions(emitter, matrix, 1) - Positions(emitter, matrix, 0);
}

Outputs SliceAxes(Call& call) {
  constexpr int kAsInputs = 10;
  NodeRef x = call.input(0);
  SMELT_ASSIGN_OR_RETURN(const std::optional<Shape> starts, call.SizeList("starts", 1, kAsInputs));
  SMELT_ASSIGN_OR_RETURN(const std::optional<Shape> ends, call.SizeList("ends", 2, kAsInputs));
  SMELT_ASSIGN_OR_RETURN(const std::optional<Axes> given_axes,
                         call.NumberList("axes", 3, kAsInputs));
  SMELT_ASSIGN_OR_RETURN(const std::optional<Axes> given_steps,
                         call.NumberList("steps", 4, kAsInputs));
  if (!starts || !ends) return UserError(R"("starts" or "ends" is missing)");
  const size_t count = starts->size();
  const Axes axes = given_axes.value_or(AxisRange(0, std::ssize(*starts)));
  const Axes steps = given_steps.value_or(Axes(count, 1));
  if (ends->size() != count || axes.size() != count || steps.size() != count)
    return UserError(R"("starts", "ends", "axes" and "steps" must have one length)");
  for (size_t i = 0; i < count; ++i) {
    SMELT_ASSIGN_OR_RETURN(const int64_t axis, WrapAxis(axes[i], x.rank()));
    Dim start = (*starts)[i];
    // Going backwards from before the first element takes that one. Python takes none.
    if (steps[i] < 0 && start.constant().value_or(0) < -1)
      start = Max(Max(start, -std::numeric_limits<int64_t>::max() / 2) + x.shape()[axis], 0);
    x = Between(x, axis, start, (*ends)[i], steps[i]);
  }
  return One(x);
}

Outputs Split(Call& call) {
  NodeRef x = call.input(0);
  SMELT_ASSIGN_OR_RETURN(const int64_t axis, call.Axis(0));
  SMELT_ASSIGN_OR_RETURN(const std::optional<Shape> given, call.SizeList("split", 1, 13));
  const int count = call.output_count();
  if (count == 0 || call.Integer("num_outputs", count) != count ||
      (given && std::ssize(*given) != count))
    return UserError("the number of parts is not that of its outputs, ", count);
  Shape whole = x.shape();
  const bool last_may_be_short = call.opset() >= 18 && !given;
  const Shape lengths = given.value_or(Shape(count, CeilDiv(whole[axis], count)));
  if (!last_may_be_short) {
    const Dim total = std::accumulate(lengths.begin(), lengths.end(), Dim(0));
    if (total != whole[axis] && total.is_constant() && whole[axis].is_constant())
      return UserError("its parts add up to ", total.ToString(), ", but axis ", axis, " has ",
                       whole[axis].ToString());
    whole[axis] = total;
    x = Reshape(x, whole);
  }
  NodeRefs parts;
  Dim start = 0;
  for (const Dim& length : lengths) {
    parts.push_back(last_may_be_short ? Between(x, axis, start, start + length)
                                      : Exactly(x, axis, start, length));
    start += length;
  }
  return parts;
}

Outputs Gather(Call& call) {
  const NodeRef x = call.input(0);
  const NodeRef indices = call.input(1);
  SMELT_ASSIGN_OR_RETURN(const int64_t axis, call.Axis(0));
  // One fixed index is a view, which needs no check and fuses with more.
  const KnownValue& known = call.emitter().Known(indices);
  const std::optional<Dim> index = known && indices.rank() == 0 && IsInteger(indices.dtype())
                                       ? AsDim(known->front())
                                       : std::nullopt;
  if (index) {
    const Dim size = x.shape()[axis];
    const Dim start = index->IsNonNegative() ? *index : *index + size;
    if (start.IsNonNegative() && (size - start - 1).IsNonNegative())
      return One(Reshape(Exactly(x, axis, start, 1), ReducedShape(x.shape(), {axis}, false)));
  }
  return One(Take(x, indices, axis));
}

Outputs GatherPoints(Call& call) {
  const NodeRef x = call.input(0);
  const NodeRef indices = call.input(1);
  const int64_t shared = call.Integer("batch_dims", 0);
  const int last = indices.rank() - 1;
  const int64_t count = last < 0 ? 0 : indices.shape()[last].constant().value_or(0);
  if (shared < 0 || shared > last || count < 1 || count > x.rank() - shared)
    return UserError("the indices ", ToString(indices.node().type), " do not suit ",
                     ToString(x.node().type),
                     "; their last size must be a fixed number of its axes");
  NodeRefs operands = {x};
  for (int64_t axis = 0; axis < shared; ++axis)
    operands.push_back(
        formula::Positions(call.emitter(), DType::kI64, last, axis, x.shape()[axis]));
  for (int64_t i = 0; i < count; ++i) operands.push_back(Picked(indices, last, i));
  return One(call.emitter().Add(Composite::kGatherPoints, operands));
}

Outputs OneHot(Call& call) {
  const NodeRef values = call.input(2);
  if (values.shape() != Shape{2})
    return UserError("expected two values; found ", ToString(values.node().type));
  SMELT_ASSIGN_OR_RETURN(const int64_t axis,
                         WrapAxis(call.Integer("axis", -1), call.input(0).rank() + 1));
  const NodeRef depth = Reshape(CastTo(call.input(1), DType::kI64), {});
  SMELT_ASSIGN_OR_RETURN(const Shape size, call.Sizes(depth));
  const NodeRef given = Unsqueeze(CastTo(call.input(0), DType::kI64), {axis});
  const NodeRef is_negative = Apply(ElementOp::kLt, given, 0);
  const NodeRef index = Where(is_negative, given + depth, given);
  const NodeRef is_hot =
      Apply(ElementOp::kEq, index,
            formula::Positions(call.emitter(), DType::kI64, index.rank(), axis, size.front()));
  const NodeRef on = Picked(values, 0, 1);
  return One(Where(is_hot, on, Picked(values, 0, 0)));
}

Outputs EyeLike(Call& call) {
  const NodeRef x = call.input(0);
  if (x.rank() != 2) return UserError("expected a matrix; found ", ToString(x.node().type));
  DType dtype = x.dtype();
  if (const int64_t data_type = call.Integer("dtype", 0); data_type != 0) {
    SMELT_ASSIGN_OR_RETURN(dtype, DTypeOf(data_type));
  }
  const NodeRef diagonal = Diagonals(call.emitter(), x.shape());
  return One(CastTo(
      Apply(ElementOp::kEq, diagonal, Constant(call.emitter(), DType::kI64, call.Integer("k", 0))),
      dtype));
}

// On the other axes the indices may be shorter than the data, and do not broadcast.
Outputs GatherElements(Call& call) {
  NodeRef x = call.input(0);
  const NodeRef indices = call.input(1);
  SMELT_ASSIGN_OR_RETURN(const int64_t axis, call.Axis(0));
  for (const int64_t other : OtherAxes({axis}, std::min(x.rank(), indices.rank()))) {
    const Dim length = indices.shape()[other];
    if (x.shape()[other] != length) x = Exactly(x, other, 0, length);
  }
  return One(call.emitter().Add(OpKind::kTakeAlongAxis, {x, indices}, {{Attr::kAxis, axis}}));
}

Outputs Trilu(Call& call) {
  const NodeRef x = call.input(0);
  SMELT_RETURN_IF_ERROR(RequireRank(x, 2));
  const Shape matrix = SizesOf(x.shape(), AxisRange(x.rank() - 2, x.rank()));
  const NodeRef diagonal = Diagonals(call.emitter(), matrix);
  const NodeRef k = Reshape(call.optional_input(1).value_or(Number(diagonal, 0)), {});
  return One(
      Where(Apply(call.Flag("upper", true) ? ElementOp::kGe : ElementOp::kLe, diagonal, k), x, 0));
}

}  // namespace

std::vector<Operator> IndexingOperators() {
  return {
      {"Slice", 1, 5, SliceAxes}, {"Split", 1, 2, Split},
      {"Gather", 2, 2, Gather},   {"GatherElements", 2, 2, GatherElements},
      {"Trilu", 1, 2, Trilu},     {"GatherND", 2, 2, GatherPoints},
      {"OneHot", 3, 3, OneHot},   {"EyeLike", 1, 1, EyeLike},
  };
}

}  // namespace smelt::onnx_import
