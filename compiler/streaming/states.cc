#include "compiler/streaming/states.h"

#include <limits>
#include <optional>

#include "compiler/reducers/merges.h"
#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"
#include "ir/shapes/ordering.h"

namespace smelt {
namespace formula {
namespace {

using enum ElementOp;

// Floats as f64, and complex numbers as c128.
NodeRef Widest(NodeRef x) {
  if (IsComplex(x.dtype())) return CastTo(x, DType::kC128);
  return IsFloat(x.dtype()) ? CastTo(x, DType::kF64) : x;
}

using ExactSum = merges::ExactSum<NodeRef>;

ExactSum ExactSumOf(NodeRef x) { return {x, BroadcastTo(Number(x, 0), x.shape())}; }

// Beside an infinite sum, the loss is NaN.
NodeRef Rounded(NodeRef sum, NodeRef lost) {
  return Where(Apply(kEq, lost, lost), sum + lost, sum);
}

class ReducerOfNode : public ChunkReducer {
 public:
  ReducerOfNode(const Node& node, const TensorType& data) : node_(node), shape_(data.shape) {}

 protected:
  const Node& node() const { return node_; }
  const Shape& shape() const { return shape_; }
  const Axes& axes() const { return node_.attributes.Get<Axes>(Attr::kAxes); }

  // Another reduction of `x`, with the node's axes and mask.
  NodeRef Like(ReduceKind kind, NodeRef x, const NodeRefs& operands) const {
    return Reshape(Reduce(kind, x, axes(), OptionalOperand(operands, 1)), node_.type.shape);
  }
  // In the precision that the node accumulates in, so that a chunk's result is not rounded further.
  NodeRef Data(const NodeRefs& operands) const {
    return CastTo(operands[0], AccumulatorType(operands[0].dtype(), node_.attributes));
  }
  // The elements of each group, as f64.
  NodeRef Count(const NodeRefs& operands) const {
    if (operands.size() == 1)
      return Size(operands[0].maker(), ElementCount(SizesOf(shape_, axes())), DType::kF64);
    return CastTo(Like(ReduceKind::kSum, BroadcastTo(operands[1], shape_), {}), DType::kF64);
  }

 private:
  const Node& node_;
  Shape shape_;
};

// Those whose state is their result: products, extremes, tests, sums of integers and the user's
// own.
class PlainState final : public ReducerOfNode {
 public:
  using ReducerOfNode::ReducerOfNode;

  NodeRefs Fold(const NodeRefs& operands) const override {
    if (node().op == ReduceKind::kProd)
      return {Widest(Like(ReduceKind::kProd, Data(operands), operands))};
    // As an argmax's state has it, so that one reduction serves both.
    if (node().op == ReduceKind::kMin || node().op == ReduceKind::kMax)
      return {Like(node().op.reduce_kind(), operands[0], operands)};
    return {operands[0].maker().Add(node().op, operands, node().attributes)};
  }
  NodeRefs Merge(const NodeRefs& a, const NodeRefs& b) const override {
    NodeMaker& maker = a[0].maker();
    const NodeRef both = maker.Add(OpKind::kConcat, {Unsqueeze(a[0], {0}), Unsqueeze(b[0], {0})},
                                   {{Attr::kAxis, int64_t{0}}});
    Attributes attributes = node().attributes;
    attributes.Set(Attr::kAxes, Axes{0});
    attributes.Set(Attr::kKeepDims, false);
    attributes.Erase(Attr::kIsPrefix);
    return {maker.Add(node().op, {both}, attributes)};
  }
  NodeRef Finish(const NodeRefs& state) const override { return state[0]; }
};

// Of a scatter that rounds nothing: its result.
class ExactScatterState final : public ReducerOfNode {
 public:
  using ReducerOfNode::ReducerOfNode;

  NodeRefs Fold(const NodeRefs& operands) const override {
    return {operands[0].maker().Add(node().op, operands, node().attributes)};
  }
  NodeRefs Merge(const NodeRefs& a, const NodeRefs& b) const override {
    return {Apply(JoiningOp(ReductionOf(node().op)), a[0], b[0])};
  }
  NodeRef Finish(const NodeRefs& state) const override { return state[0]; }
};

// Of floats, in a reduction or a scatter: {sum, lost}.
class SumState final : public ReducerOfNode {
 public:
  using ReducerOfNode::ReducerOfNode;

  NodeRefs Fold(const NodeRefs& operands) const override {
    const NodeRef partial = node().op == ScatterKind::kAdd
                                ? operands[0].maker().Add(node().op, operands, node().attributes)
                                : Like(ReduceKind::kSum, Data(operands), operands);
    const auto [sum, lost] = ExactSumOf(Widest(partial));
    return {sum, lost};
  }
  NodeRefs Merge(const NodeRefs& a, const NodeRefs& b) const override {
    const auto [sum, lost] = ExactSum{a[0], a[1]}.Plus(ExactSum{b[0], b[1]});
    return {sum, lost};
  }
  NodeRef Finish(const NodeRefs& state) const override { return Rounded(state[0], state[1]); }
};

// {sum, lost, count}. The sum comes from the chunk's mean, which does not overflow or wrap.
class MeanState final : public ReducerOfNode {
 public:
  using ReducerOfNode::ReducerOfNode;

  NodeRefs Fold(const NodeRefs& operands) const override {
    const NodeRef count = Count(operands);
    const NodeRef mean = Widest(Like(ReduceKind::kMean, Data(operands), operands));
    const auto [sum, lost] =
        ExactSumOf(Where(Apply(kGt, count, 0), mean * CastTo(count, mean.dtype()), 0));
    return {sum, lost, count};
  }
  NodeRefs Merge(const NodeRefs& a, const NodeRefs& b) const override {
    const auto [sum, lost] = ExactSum{a[0], a[1]}.Plus(ExactSum{b[0], b[1]});
    return {sum, lost, a[2] + b[2]};
  }
  NodeRef Finish(const NodeRefs& state) const override {
    return Rounded(state[0], state[1]) / CastTo(state[2], state[0].dtype());
  }
};

// {mean, squares, count, lost of the mean, lost of the squares}, where the squares are of the
// offsets from the mean.
class VarianceState : public ReducerOfNode {
 public:
  using ReducerOfNode::ReducerOfNode;

  NodeRefs Fold(const NodeRefs& operands) const override {
    const NodeRef count = Count(operands);
    const NodeRef any = Apply(kGt, count, 0);
    // The rounding of a large mean would swamp a small spread, so it is kept wider than the result.
    const NodeRef x = CastTo(operands[0], DType::kF64);
    const NodeRef mean = Reduce(ReduceKind::kMean, x, axes(), OptionalOperand(operands, 1));
    ExactSum centre = ExactSumOf(Where(any, Reshape(mean, node().type.shape), 0));
    if (node().type.dtype == DType::kF64)
      centre.lost = Where(any, Like(ReduceKind::kMean, x - mean, operands), 0);
    const NodeRef variance = Widest(Like(ReduceKind::kVariance, Data(operands), operands));
    return Parts({count, centre, ExactSumOf(Where(any, variance * count, 0))});
  }
  NodeRefs Merge(const NodeRefs& a, const NodeRefs& b) const override {
    return Parts(merges::Merge(SpreadOf(a), SpreadOf(b)));
  }
  NodeRef Finish(const NodeRefs& state) const override {
    const NodeRef divisor = state[2] - ToDouble(node().attributes.Get<Scalar>(Attr::kDdof));
    const NodeRef is_defined = Apply(kAnd, Apply(kGt, divisor, 0), Apply(kGt, state[2], 0));
    return Where(is_defined, Rounded(state[1], state[4]) / divisor,
                 std::numeric_limits<double>::quiet_NaN());
  }
  bool IsInVersion1(size_t part) const override { return part < 3; }

 protected:
  using Spread = merges::Spread<NodeRef>;

  static Spread SpreadOf(const NodeRefs& parts) {
    return {parts[2], {parts[0], parts[3]}, {parts[1], parts[4]}};
  }
  static NodeRefs Parts(const Spread& spread) {
    return {spread.mean.sum, spread.squares.sum, spread.count, spread.mean.lost,
            spread.squares.lost};
  }
};

class GroupVarianceState final : public VarianceState {
 public:
  using VarianceState::VarianceState;

  NodeRefs Fold(const NodeRefs& operands) const override {
    NodeRefs wide = operands;
    wide[0] = CastTo(operands[0], DType::kF64);
    Attributes attributes = node().attributes;
    attributes.Erase(Attr::kDdof);
    const auto of_groups = [&](Composite op) {
      return CastTo(wide[0].maker().Add(op, wide, attributes), DType::kF64);
    };
    const NodeRef count = of_groups(Composite::kGroupCount);
    const NodeRef any = Apply(kGt, count, 0);
    const NodeRef squares = Where(any, of_groups(Composite::kGroupVariance) * count, 0);
    const NodeRef mean = Where(any, of_groups(Composite::kGroupMean), 0);
    // The mean of the offsets is what rounding took from the mean.
    const auto axis = attributes.Get<int64_t>(Attr::kAxis);
    NodeRef labels = operands[1];
    if (labels.rank() == 1) labels = Reshape(labels, Line(mean.rank(), axis, labels.shape()[0]));
    wide[0] = wide[0] - TakeAlongAxis(mean, Where(OptionalOperand(operands, 2), labels, 0), axis);
    const NodeRef lost = Where(any, of_groups(Composite::kGroupMean), 0);
    const NodeRef is_finite = Apply(kEq, lost - lost, 0);
    return Parts({count, {mean, Where(is_finite, lost, 0)}, ExactSumOf(squares)});
  }
};

// {elements, indices} of the first places of an order. A place that no row fills has the index -1.
class SortState final : public ReducerOfNode {
 public:
  SortState(const Node& node, const TensorType& data)
      : ReducerOfNode(node, data),
        axis_(node.attributes.Get<int64_t>(Attr::kAxis)),
        order_(Ordering::Of(node.attributes)),
        places_(FirstPlace(node.attributes) + node.type.shape[axis_]) {}

  NodeRefs Fold(const NodeRefs& operands) const override {
    const NodeRef elements = Best(SortKind::kElements, operands[0], order_);
    return {elements, Best(SortKind::kIndices, operands[0], order_)};
  }

  // The candidates are first put in the order that settles ties, with the empty places last.
  NodeRefs Merge(const NodeRefs& a, const NodeRefs& b) const override {
    NodeMaker& maker = a[0].maker();
    const NodeRef later =
        Where(Apply(kGe, b[1], 0), b[1] + Size(maker, shape()[axis_], DType::kI64), -1);
    NodeRefs both = {Concat({a[0], b[0]}, axis_), Concat({a[1], later}, axis_)};
    const NodeRef keys = order_.last_first ? -both[1] : CastTo(both[1], DType::kU64);
    const NodeRef by_index = maker.Add(SortKind::kIndices, {keys}, {{Attr::kAxis, axis_}});
    for (NodeRef& part : both) part = TakeAlongAxis(part, by_index, axis_);
    const NodeRef best = Best(SortKind::kIndices, both[0], {order_.descending, order_.nan_first});
    for (NodeRef& part : both) part = TakeAlongAxis(part, best, axis_);
    return both;
  }

  NodeRef Finish(const NodeRefs& state) const override {
    return Slice(state[node().op == SortKind::kIndices ? 1 : 0], axis_,
                 FirstPlace(node().attributes), node().type.shape[axis_]);
  }

 private:
  NodeRef Best(SortKind kind, NodeRef x, const Ordering& order) const {
    return x.maker().Add(kind, {x}, order.Part(axis_, 0, places_));
  }

  int64_t axis_;
  Ordering order_;
  Dim places_;
};

// {peak, sum, lost}, which stand for peak + log(sum).
class LogSumExpState final : public ReducerOfNode {
 public:
  using ReducerOfNode::ReducerOfNode;

  NodeRefs Fold(const NodeRefs& operands) const override {
    const NodeRef peak = Widest(Like(ReduceKind::kLogSumExp, Data(operands), operands));
    const auto [sum, lost] = ExactSumOf(BroadcastTo(Number(peak, 1), peak.shape()));
    return {peak, sum, lost};
  }
  NodeRefs Merge(const NodeRefs& a, const NodeRefs& b) const override {
    const NodeRef peak = Apply(kMaximum, a[0], b[0]);
    const auto rescaled = [&](const NodeRefs& state) {
      const NodeRef scale = Where(Apply(kNe, state[0], peak), Apply(kExp, state[0] - peak), 1);
      return ExactSum{state[1] * scale, state[2] * scale};
    };
    const ExactSum of_a = rescaled(a);
    const auto [sum, lost] = of_a.Plus(rescaled(b));
    return {peak, sum, lost};
  }
  NodeRef Finish(const NodeRefs& state) const override {
    return state[0] + Apply(kLog1p, (state[1] - 1) + state[2]);
  }
};

// {best, outer, rest}. The index is outer * span + rest, where the span is the number of elements
// from the streamed axis inwards, which is known only at the end. With no element, rest is -1.
class ArgState final : public ReducerOfNode {
 public:
  ArgState(const Node& node, const TensorType& data, int64_t axis)
      : ReducerOfNode(node, data),
        span_(axes().size() == 1 ? shape()[axis]
                                 : ElementCount(SizesOf(shape(), AxisRange(axis, data.rank())))) {}

  NodeRefs Fold(const NodeRefs& operands) const override {
    NodeMaker& maker = operands[0].maker();
    const NodeRef best =
        Like(is_max() ? ReduceKind::kMax : ReduceKind::kMin, operands[0], operands);
    const NodeRef index = maker.Add(node().op, operands, node().attributes);
    const NodeRef any =
        Apply(kGt, Size(maker, ElementCount(SizesOf(shape(), axes())), DType::kI64), 0);
    const NodeRef outer = index / Span(maker);
    return {best, outer,
            Where(Apply(kAnd, any, Apply(kGe, index, 0)), index - (outer * Span(maker)), -1)};
  }
  NodeRefs Merge(const NodeRefs& a, const NodeRefs& b) const override {
    const bool last = node().attributes.Get<bool>(Attr::kLast);
    const NodeRef wins_tie =
        Apply(kAnd, Apply(kNot, Beats(a[0], b[0])), Apply(last ? kGe : kLt, b[1], a[1]));
    const NodeRef wins = Apply(kOr, Beats(b[0], a[0]), wins_tie);
    const NodeRef only_b = Apply(kLt, a[2], 0);
    const NodeRef take = Apply(kAnd, Apply(kGe, b[2], 0), Apply(kOr, only_b, wins));
    return {Where(take, b[0], a[0]), Where(take, b[1], a[1]),
            Where(take, b[2] + Span(a[0].maker()), a[2])};
  }
  NodeRef Finish(const NodeRefs& state) const override {
    return Where(Apply(kGe, state[2], 0), (state[1] * Span(state[0].maker())) + state[2], -1);
  }

 private:
  bool is_max() const { return node().op == ReduceKind::kArgMax; }
  NodeRef Span(NodeMaker& maker) const { return Size(maker, span_, DType::kI64); }

  NodeRef Beats(NodeRef a, NodeRef b) const { return merges::Beats(a, b, is_max()); }

  Dim span_;
};

}  // namespace
}  // namespace formula

std::unique_ptr<ChunkReducer> MakeChunkReducer(const Node& node, const TensorType& data,
                                               int64_t axis) {
  if (node.op == ScatterKind::kAdd && IsFloat(data.dtype))
    return std::make_unique<formula::SumState>(node, data);
  if (node.op.kind() == OpKind::kScatter)
    return std::make_unique<formula::ExactScatterState>(node, data);
  if (node.op.kind() == OpKind::kSort) return std::make_unique<formula::SortState>(node, data);
  if (node.op == Composite::kGroupVariance)
    return std::make_unique<formula::GroupVarianceState>(node, data);
  switch (node.op.reduce_kind()) {
    case ReduceKind::kSum:
      if (IsInteger(node.type.dtype)) break;
      return std::make_unique<formula::SumState>(node, data);
    case ReduceKind::kMean:
      return std::make_unique<formula::MeanState>(node, data);
    case ReduceKind::kVariance:
      return std::make_unique<formula::VarianceState>(node, data);
    case ReduceKind::kLogSumExp:
      return std::make_unique<formula::LogSumExpState>(node, data);
    case ReduceKind::kArgMax:
    case ReduceKind::kArgMin:
      return std::make_unique<formula::ArgState>(node, data, axis);
    case ReduceKind::kProd:
    case ReduceKind::kMin:
    case ReduceKind::kMax:
    case ReduceKind::kAll:
    case ReduceKind::kAny:
    case ReduceKind::kCustom:
      break;
  }
  return std::make_unique<formula::PlainState>(node, data);
}

}  // namespace smelt
