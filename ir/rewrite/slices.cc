#include "ir/rewrite/slices.h"

#include <algorithm>

#include "ir/rewrite/formula.h"

namespace smelt::formula {
namespace {

// So many combs are never too many, and are faster as a fixed size.
constexpr int64_t kFewCombs = 8;

std::optional<Places> ConstantPlaces(const Tensor& indices, const Dim& size) {
  if (indices.size() < 2) return std::nullopt;
  const auto index = [&](int64_t i) {
    return std::get<int64_t>(Cast(indices.Get(i), DType::kI64));
  };
  for (int64_t i = 0; i < indices.size(); ++i) {
    if (index(i) < 0 || index(i) >= size.constant().value_or(0)) return std::nullopt;
    if (i > 0 && (index(i) == index(i - 1) || index(i) - index(i - 1) != index(1) - index(0)))
      return std::nullopt;
  }
  return Places{index(0), indices.size(), index(1) - index(0)};
}

// `list` has at most one long axis.
std::optional<Places> ListedPlaces(NodeRef list, const Dim& size) {
  const Dim length = ElementCount(list.shape());
  if (list.op() == OpKind::kConstant)
    return ConstantPlaces(list.attribute<Tensor>(Attr::kValue), size);
  if (list.op() == OpKind::kIota) {
    const bool counts = list.shape()[list.attribute<int64_t>(Attr::kAxis)] == length;
    // A narrower one may wrap around.
    if (!counts || list.dtype() != DType::kI64 || !(size - length).IsNonNegative())
      return std::nullopt;
    return Places{0, length};
  }
  if (list.op() == OpKind::kSlice && list.rank() == 1) {
    const std::optional<Places> whole = ListedPlaces(list.operand(0), size);
    if (!whole || whole->step != 1) return std::nullopt;
    return Places{whole->start + list.attribute<Dim>(Attr::kStart), length,
                  list.attribute<int64_t>(Attr::kStep)};
  }
  if (list.op() != OpKind::kReshape && list.op() != OpKind::kBroadcastTo) return std::nullopt;
  if (list.operand(0).shape() != Shape{length}) return std::nullopt;
  return ListedPlaces(list.operand(0), size);
}

NodeRef WithRun(NodeRef base, NodeRef x, int64_t axis, const Dim& start) {
  const Dim end = start + x.shape()[axis];
  const NodeRef before = Slice(base, axis, 0, start);
  return Concat({before, x, Slice(base, axis, end, base.shape()[axis] - end)}, axis);
}

}  // namespace

std::optional<Places> AsPlaces(NodeRef indices, int64_t axis, const Dim& size) {
  if (indices.shape() != Line(indices.rank(), axis, indices.shape()[axis])) return std::nullopt;
  return ListedPlaces(indices, size);
}

NodeRef WithSlice(NodeRef base, NodeRef x, int64_t axis, const Dim& start, int64_t step) {
  const Dim size = base.shape()[axis];
  const Dim length = x.shape()[axis];
  // An empty slice may start outside its axis.
  if (step < 0) {
    const Dim lowest = OneIfPositive(length) * (start + ((length - 1) * step));
    return WithSlice(base, Flip(x, axis), axis, step == -1 ? start - length + 1 : lowest, -step);
  }
  if (step == 1) return WithRun(base, x, axis, start);
  const Dim combs = CombCount(step, size);
  const Dim row = start / step;
  const NodeRef rows = SplitIntoCombs(base, axis, step, combs);
  const NodeRef comb = Positions(x.maker(), DType::kI64, rows.rank(), axis + 1, combs);
  const NodeRef is_taken =
      Apply(ElementOp::kEq, comb, Size(x.maker(), start - (row * step), DType::kI64));
  const NodeRef placed = Unsqueeze(x, {axis + 1});
  const NodeRef changed = Where(is_taken, placed, Slice(rows, axis, row, length));
  return JoinCombs(WithRun(rows, changed, axis, row), axis, size);
}

NodeRef AmongZeros(NodeRef x, int64_t axis, const Dim& size, const Dim& start, int64_t step) {
  Shape shape = x.shape();
  shape[axis] = size;
  return WithSlice(BroadcastTo(Number(x, 0), shape), x, axis, start, step);
}

Dim CombCount(int64_t step, const Dim& size, const Dim& least) {
  return step <= std::max(kFewCombs, least.constant().value_or(0)) ? step
                                                                   : Min(step, Max(size, least));
}

NodeRef SplitIntoCombs(NodeRef x, int64_t axis, int64_t step, const Dim& combs) {
  Shape shape = x.shape();
  const Dim rows = CeilDiv(shape[axis], step);
  const Dim missing = (rows * combs) - shape[axis];
  shape[axis] = rows;
  shape.insert(shape.begin() + axis + 1, combs);
  return Reshape(missing == 0 ? x : Pad(x, {axis}, {0}, {missing}, int64_t{0}), shape);
}

NodeRef JoinCombs(NodeRef x, int64_t axis, const Dim& size) {
  Shape shape = x.shape();
  shape[axis] *= shape[axis + 1];
  shape.erase(shape.begin() + axis + 1);
  return Slice(Reshape(x, shape), axis, 0, size);
}

}  // namespace smelt::formula
