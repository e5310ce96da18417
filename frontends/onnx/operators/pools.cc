#include <limits>

#include "frontends/onnx/operators/operators.h"
#include "frontends/onnx/operators/sliding.h"
#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"
#include "ir/types/status.h"

namespace smelt::onnx_import {
namespace {

using namespace formula;  // NOLINT(google-build-using-namespace): these files are formulae.
using enum ElementOp;

Outputs PadAxes(Call& call) {
  constexpr int kAsInputs = 11;
  NodeRef x = call.input(0);
  SMELT_ASSIGN_OR_RETURN(const std::optional<Shape> pads, call.SizeList("pads", 1, kAsInputs));
  SMELT_ASSIGN_OR_RETURN(const std::optional<Axes> given, call.NumberList("axes", 3, kAsInputs));
  const Axes axes = given.value_or(AxisRange(0, x.rank()));
  if (!pads || pads->size() != 2 * axes.size())
    return UserError(R"("pads" must have )", 2 * axes.size(), " numbers");
  const auto padded = [&](NodeRef data, const Attributes& attributes) -> absl::StatusOr<NodeRef> {
    for (size_t i = 0; i < axes.size(); ++i) {
      SMELT_ASSIGN_OR_RETURN(const int64_t axis, WrapAxis(axes[i], data.rank()));
      data = PadOrCut(data, axis, (*pads)[i], (*pads)[axes.size() + i], attributes);
    }
    return data;
  };

  Attributes attributes = {
      {Attr::kMode, call.Word("mode", {"constant", "edge", "reflect", "wrap"})}};
  std::optional<NodeRef> fill = call.optional_input(2);
  if (call.opset() < kAsInputs) fill = Number(x, call.Float("value", 0));
  if (attributes.Get<std::string>(Attr::kMode) != "constant" ||
      (fill && ElementCount(fill->shape()) == 0))
    fill.reset();
  const absl::StatusOr<Scalar> known = fill ? call.Number(*fill) : Scalar();
  if (fill && known.ok()) attributes.Set(Attr::kFill, *known);
  SMELT_ASSIGN_OR_RETURN(const NodeRef y, padded(x, attributes));
  if (!fill || known.ok()) return One(y);
  SMELT_ASSIGN_OR_RETURN(
      const NodeRef is_inside,
      padded(BroadcastTo(Constant(call.emitter(), DType::kBool, int64_t{1}), x.shape()), {}));
  return One(Where(is_inside, y, Reshape(*fill, {})));
}

// What "ceil_mode" adds to the padding after each axis. No window may start within padding there.
Shape Overhang(Call& call, const Sliding& sliding) {
  Shape overhang(sliding.sizes.size(), 0);
  if (!call.Flag("ceil_mode", false)) return overhang;
  for (size_t i = 0; i < overhang.size(); ++i) {
    const Dim end = sliding.before[i] + call.input(0).shape()[i + 2];
    const Dim room = end + sliding.after[i] - sliding.Span(i);
    const Dim last = Min(CeilDiv(room, sliding.steps[i]), (end - 1) / sliding.steps[i]);
    overhang[i] = Max((last * sliding.steps[i]) - room, 0);
  }
  return overhang;
}

absl::StatusOr<Sliding> PoolWindows(Call& call) {
  SMELT_ASSIGN_OR_RETURN(Sliding sliding, Sliding::Read(call, call.input(0).shape()));
  const Shape overhang = Overhang(call, sliding);
  for (size_t i = 0; i < overhang.size(); ++i) sliding.after[i] += overhang[i];
  return sliding;
}

NodeRef Pooled(NodeRef x, const Sliding& sliding, const std::string& reduction) {
  Attributes attributes = sliding.attributes();
  attributes.Set(Attr::kSizes, sliding.sizes);
  attributes.Set(Attr::kReduction, reduction);
  return x.maker().Add(Composite::kPool, {x}, attributes);
}

// Over all of x, for the first greatest element of each window.
NodeRef IndicesOfMaxima(Call& call, const Sliding& sliding, NodeRef maxima) {
  const NodeRef x = call.input(0);
  const Shape shape = x.shape();
  const Axes axes = AxisRange(2, x.rank());
  const auto windows = [&](NodeRef data, int64_t fill) {
    return x.maker().Add(OpKind::kWindow, {Pad(data, axes, sliding.before, sliding.after, fill)},
                         {{Attr::kSizes, sliding.sizes},
                          {Attr::kSteps, sliding.steps},
                          {Attr::kDilations, sliding.dilations}});
  };
  const NodeRef positions =
      windows(Reshape(Positions(call.emitter(), {ElementCount(shape)}, 0), shape), -1);
  const NodeRef elements = windows(x, 0);
  const Axes own = AxisRange(x.rank(), elements.rank());
  const NodeRef is_equal = Apply(kEq, elements, Unsqueeze(maxima, own));
  const NodeRef is_best = Apply(kOr, is_equal, Apply(kNe, elements, elements));
  const NodeRef first = Reshape(
      Reduce(ReduceKind::kMin, positions, own, Apply(kAnd, is_best, Apply(kGe, positions, 0))),
      maxima.shape());
  if (call.Integer("storage_order", 0) == 0) return first;

  // Within an image, the first axis then counts fastest.
  NodeRef rest = first;
  NodeRef within = Number(first, 0);
  for (int axis = x.rank() - 1; axis >= 2; --axis) {
    const NodeRef size = Size(call.emitter(), shape[axis], DType::kI64);
    const NodeRef scaled = within * size;
    within = scaled + Apply(kFmod, rest, size);
    rest = rest / size;
  }
  return (rest * Size(call.emitter(), ElementCount(SizesOf(shape, axes)), DType::kI64)) + within;
}

Outputs MaxPool(Call& call) {
  SMELT_ASSIGN_OR_RETURN(const Sliding sliding, PoolWindows(call));
  const NodeRef maxima = Pooled(call.input(0), sliding, "max");
  call.Ignore("storage_order");
  return call.WantsFrom(1) ? NodeRefs{maxima, IndicesOfMaxima(call, sliding, maxima)}
                           : NodeRefs{maxima};
}

Outputs AveragePool(Call& call) {
  const NodeRef x = call.input(0);
  if (!call.Flag("count_include_pad", false)) {
    SMELT_ASSIGN_OR_RETURN(const Sliding sliding, PoolWindows(call));
    return One(Pooled(x, sliding, "mean"));
  }
  SMELT_ASSIGN_OR_RETURN(Sliding sliding, Sliding::Read(call, x.shape()));
  const NodeRef padded = Pad(x, AxisRange(2, x.rank()), sliding.before, sliding.after, int64_t{0});
  sliding.after = Overhang(call, sliding);
  sliding.before.assign(sliding.before.size(), 0);
  return One(Pooled(padded, sliding, "mean"));
}

Outputs LpPool(Call& call) {
  SMELT_ASSIGN_OR_RETURN(const Sliding sliding, PoolWindows(call));
  const auto p = static_cast<double>(call.Integer("p", 2));
  if (p < 1) return UserError(R"("p" must be positive; found )", p);
  const NodeRef sums = Pooled(Apply(kPow, Apply(kAbs, Widen(call.input(0))), p), sliding, "sum");
  return One(CastTo(Apply(kPow, sums, 1 / p), call.input(0).dtype()));
}

}  // namespace

std::vector<Operator> PoolOperators() {
  return {
      {"Pad", 1, 4, PadAxes},
      {"MaxPool", 1, 1, MaxPool},
      {"AveragePool", 1, 1, AveragePool},
      {"LpPool", 1, 1, LpPool},
  };
}

}  // namespace smelt::onnx_import
