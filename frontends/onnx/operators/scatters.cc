#include <algorithm>
#include <string>

#include "frontends/onnx/operators/operators.h"
#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"
#include "ir/types/status.h"

namespace smelt::onnx_import {
namespace {

using namespace formula;  // NOLINT(google-build-using-namespace): these files are formulae.
using enum ElementOp;

absl::StatusOr<NodeRef> Updates(Call& call, const Shape& shape) {
  const NodeRef updates = call.input(2);
  const auto may_equal = [](const Dim& a, const Dim& b) {
    return a == b || !a.is_constant() || !b.is_constant();
  };
  if (std::ranges::equal(updates.shape(), shape, may_equal)) return BroadcastTo(updates, shape);
  return UserError("expected updates of ", ToString(TensorType{updates.dtype(), shape}), "; found ",
                   ToString(updates.node().type));
}

// The indices have the rank of the data, and broadcast to the updates.
NodeRef Scattered(Call& call, NodeRef data, NodeRef indices, NodeRef updates, int64_t axis) {
  const std::string reduction = call.Word("reduction", {"none", "add", "mul", "min", "max"});
  if (reduction != "mul") {
    const std::string own = reduction == "add" ? "sum" : reduction;
    return call.emitter().Add(
        Composite::kScatter, {data, indices, updates},
        {{Attr::kAxis, axis}, {Attr::kReduction, own == "none" ? "set" : own}});
  }
  // There is no such scatter, so each element looks at all the updates of its line.
  const NodeRef positions = Positions(call.emitter(), {data.shape()[axis]}, 0);
  const NodeRef places = Unsqueeze(Take(positions, indices, 0), {axis});
  const NodeRef meets =
      Apply(kEq, places, Unsqueeze(Positions(call.emitter(), data.shape(), axis), {axis + 1}));
  const NodeRef product =
      Reduce(ReduceKind::kProd, Where(meets, Unsqueeze(updates, {axis}), 1), {axis + 1});
  return data * CastTo(Reshape(product, data.shape()), data.dtype());
}

// On the other axes the indices may be shorter than the data.
Outputs ScatterElements(Call& call) {
  const NodeRef data = call.input(0);
  const NodeRef indices = call.input(1);
  SMELT_ASSIGN_OR_RETURN(const int64_t axis, call.Axis(0));
  if (indices.rank() != data.rank())
    return UserError("the indices must have the rank of ", ToString(data.node().type), "; found ",
                     ToString(indices.node().type));
  NodeRefs parts = {data};
  Axes cut;
  for (const int64_t other : OtherAxes({axis}, data.rank())) {
    if (data.shape()[other] == indices.shape()[other]) continue;
    cut.push_back(other);
    parts.push_back(Exactly(parts.back(), other, 0, indices.shape()[other]));
  }
  SMELT_ASSIGN_OR_RETURN(const NodeRef updates, Updates(call, indices.shape()));
  NodeRef result = Scattered(call, parts.back(), indices, updates, axis);
  for (int64_t i = std::ssize(cut) - 1; i >= 0; --i) {
    const NodeRef rest = Between(parts[i], cut[i], indices.shape()[cut[i]], data.shape()[cut[i]]);
    result = Reshape(formula::Concat({result, rest}, cut[i]), parts[i].shape());
  }
  return One(result);
}

Outputs ScatterPoints(Call& call) {
  const NodeRef data = call.input(0);
  const NodeRef indices = call.input(1);
  const int last = indices.rank() - 1;
  const int64_t count = last < 0 ? 0 : indices.shape()[last].constant().value_or(0);
  if (count < 1 || count > data.rank())
    return UserError("the indices ", ToString(indices.node().type), " do not suit ",
                     ToString(data.node().type),
                     "; their last size must be a fixed number of its axes");
  const Shape indexed = SizesOf(data.shape(), AxisRange(0, count));
  const NodeRef lines = Regrouped(data, 0, count, {ElementCount(indexed)});
  std::optional<NodeRef> flat;
  for (int64_t i = 0; i < count; ++i) {
    // This wraps a negative index, and reports a bad one.
    const NodeRef positions = Positions(call.emitter(), {indexed[i]}, 0);
    const NodeRef index = Take(positions, Picked(indices, last, i), 0);
    flat = flat ? (*flat * Size(call.emitter(), indexed[i], DType::kI64)) + index : index;
  }
  Shape given = flat->shape();
  for (const Dim& size : SizesOf(data.shape(), AxisRange(count, data.rank())))
    given.push_back(size);
  SMELT_ASSIGN_OR_RETURN(const NodeRef updates, Updates(call, given));
  Shape updated = lines.shape();
  updated[0] = ElementCount(flat->shape());
  const NodeRef places = Reshape(*flat, Line(lines.rank(), 0, updated[0]));
  return One(Reshape(Scattered(call, lines, places, Reshape(updates, updated), 0), data.shape()));
}

Outputs TensorScatter(Call& call) {
  const NodeRef cache = call.input(0);
  const NodeRef update = call.input(1);
  SMELT_ASSIGN_OR_RETURN(const int64_t axis, call.Axis(-2));
  if (axis == 0 || update.rank() != cache.rank())
    return UserError(
        "the update must have the rank of the cache, and the axis must not be the first");
  NodeRef places = Positions(call.emitter(), update.shape(), axis);
  if (const std::optional<NodeRef> starts = call.optional_input(2))
    places =
        places + Reshape(CastTo(*starts, DType::kI64), Line(cache.rank(), 0, cache.shape()[0]));
  if (call.Word("mode", {"linear", "circular"}) == "circular")
    places = Apply(kFmod, places, Size(call.emitter(), cache.shape()[axis], DType::kI64));
  return One(
      call.emitter().Add(Composite::kScatter, {cache, places, update}, {{Attr::kAxis, axis}}));
}

}  // namespace

std::vector<Operator> ScatterOperators() {
  return {
      {"Scatter", 3, 3, ScatterElements},
      {"ScatterElements", 3, 3, ScatterElements},
      {"ScatterND", 3, 3, ScatterPoints},
      {"TensorScatter", 2, 3, TensorScatter},
  };
}

}  // namespace smelt::onnx_import
